"""Blocks whose steps use the microphone or the speaker, and so can fail and be offered again."""

import threading
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from realtime.audio.sources import Source
from realtime.sound import Sound
from sungrecall.live.events import OnEvent
from sungrecall.study.blocks.base.block import Block, BlockState, Json, NotAnAnswer, Step

NO_RECORDING = ("no_device", "no_signal", "muted", "aborted", "devices_changed")
"""These never earn a skip: with a dead microphone, the session waits at the same step."""
HEARINGS_PREFIX = "hearings:"


class MicrophoneBlock(Block):
    def view(self, step: Step) -> Json:
        faults = step.state.faults.get(step.item, [])
        return {"problem": faults[-1] if faults else None, "may_skip": _may_skip(step)}

    def accept(self, step: Step, answer: bool | str) -> Any:
        """The only answer is to skip."""
        if answer != "skip" or not _may_skip(step):
            raise NotAnAnswer


def _may_skip(step: Step) -> bool:
    faults = step.state.faults.get(step.item, [])
    return sum(code not in NO_RECORDING for code in faults) > step.state.settings.retakes


@dataclass(frozen=True)
class Finding:
    response: Json | None = None
    problem: str | None = None
    """The name of the text that says why it must be done again."""


class MeasuringBlock(MicrophoneBlock):
    """It measures something, and keeps no recording."""

    @abstractmethod
    def measure(self, source: Source, channel: int | None, on_event: OnEvent, stop: threading.Event) -> Finding: ...


class ListeningBlock(MicrophoneBlock):
    """Each step plays a sound, with the microphone off, and is then answered on the page."""

    @abstractmethod
    def sound(self, step: Step) -> Sound: ...


def hearings_of(state: BlockState, item: str) -> int:
    """How many times a listening step's sound has been begun."""
    return int(state.responses.get(HEARINGS_PREFIX + item, 0))
