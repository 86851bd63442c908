"""A moment of quiet and a held note, to check the room and the microphone."""

import threading
from dataclasses import asdict
from typing import ClassVar, Literal

from pydantic import Field

from realtime.audio.sources import Source
from sungrecall.live.events import OnEvent
from sungrecall.live.room_check import MIN_SNR, check_room
from sungrecall.study.blocks.base.block import BlockState, Columns, Json
from sungrecall.study.blocks.base.microphone import Finding, MeasuringBlock


class MicrophoneCheck(MeasuringBlock):
    type: Literal["microphone_check"]
    min_snr: float = Field(default=MIN_SNR, ge=0, le=60)

    page = "microphone-check"
    session_columns: ClassVar[Columns] = {
        "snr_db": ("float", "Signal-to-noise ratio in the last microphone check passed; empty if none was.")
    }

    def measure(self, source: Source, channel: int | None, on_event: OnEvent, stop: threading.Event) -> Finding:
        check = check_room(source, min_snr=self.min_snr, channel=channel, on_event=on_event, stop=stop)
        return Finding(asdict(check)) if check.passed else Finding(problem=check.problems[0])

    def session_cells(self, state: BlockState) -> Json:
        check = state.responses.get(self.type)
        return {"snr_db": check["snr_db"]} if check else {}
