"""A low note and a high note, so that later melodies can be moved into the singer's range."""

import threading
from dataclasses import asdict
from typing import ClassVar, Literal

from realtime.audio.sources import Source
from sungrecall.live.events import OnEvent
from sungrecall.live.vocal_range import RangeError, find_range
from sungrecall.study.blocks.base.block import BlockState, Columns, Json
from sungrecall.study.blocks.base.microphone import Finding, MeasuringBlock


class RangeFinding(MeasuringBlock):
    type: Literal["range"]

    page = "range-finding"
    finds_range = True
    session_columns: ClassVar[Columns] = {
        "range_low": ("float", "The low note of range finding, in MIDI pitch; empty if not found in this session."),
        "range_high": ("float", "The high note."),
    }

    def measure(self, source: Source, channel: int | None, on_event: OnEvent, stop: threading.Event) -> Finding:
        try:
            return Finding(asdict(find_range(source, channel=channel, on_event=on_event, stop=stop)))
        except RangeError as error:
            return Finding(problem=error.code)

    def session_cells(self, state: BlockState) -> Json:
        found = state.responses.get(self.type)
        return {"range_low": found["low"], "range_high": found["high"]} if found else {}
