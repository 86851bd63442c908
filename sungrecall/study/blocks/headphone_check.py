"""A few ticks, which the microphone must not hear."""

import threading
from typing import ClassVar, Literal

from realtime.audio.headphones import check_headphones
from realtime.audio.sources import Source
from sungrecall.live.events import OnEvent, PhaseBegan
from sungrecall.study.blocks.base.block import BlockState, Columns, Json
from sungrecall.study.blocks.base.microphone import Finding, MeasuringBlock

PROBLEMS = {"heard": "no_headphones", "silent": "no_signal", "failed": "aborted"}


class HeadphoneCheck(MeasuringBlock):
    type: Literal["headphone_check"]

    page = "headphone-check"
    plays_while_recording = True
    session_columns: ClassVar[Columns] = {
        "headphones": ("bool", "False if the headphone check was skipped; empty if it was not done, or can't tell.")
    }

    def measure(self, source: Source, channel: int | None, on_event: OnEvent, stop: threading.Event) -> Finding:
        on_event(PhaseBegan(0.0, "quiet"))
        found = check_headphones(source, stop)
        if found in PROBLEMS:
            return Finding(problem=PROBLEMS[found])
        return Finding({"passed": True if found == "unheard" else None})

    def session_cells(self, state: BlockState) -> Json:
        if self.type not in state.responses:
            return {}
        return {"headphones": (state.responses[self.type] or {"passed": False})["passed"]}
