"""Measures the delay from the headphones to the microphone, for the sing-alongs of this session."""

import threading
from dataclasses import asdict
from typing import ClassVar, Literal

from realtime.audio.devices import DeviceError
from realtime.audio.round_trip import CutOffError, measure_round_trip
from realtime.audio.sources import Source
from scoring.errors import InputError
from sungrecall.live.events import OnEvent, PhaseBegan
from sungrecall.study.blocks.base.block import BlockState, Columns, Json
from sungrecall.study.blocks.base.microphone import Finding, MeasuringBlock


class RoundTripCheck(MeasuringBlock):
    type: Literal["round_trip"]

    page = "round-trip"
    plays_while_recording = True
    session_columns: ClassVar[Columns] = {
        "round_trip": ("float", "The delay from speaker to microphone, in seconds; empty if it was not measured.")
    }

    def measure(self, source: Source, channel: int | None, on_event: OnEvent, stop: threading.Event) -> Finding:
        on_event(PhaseBegan(0.0, "quiet"))
        try:
            return Finding(asdict(measure_round_trip(source, runs=1)))
        except DeviceError:
            raise
        except CutOffError:
            return Finding(problem="aborted")
        except InputError:
            return Finding(problem="no_round_trip")

    def session_cells(self, state: BlockState) -> Json:
        found = state.responses.get(self.type)
        return {"round_trip": found["latency"]} if found else {}
