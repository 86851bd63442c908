"""Remembers the round trip of each pair of devices."""

import os
from datetime import date
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import BaseModel, Field, ValidationError

from realtime.audio.round_trip import RoundTrip
from realtime.disk import write_whole
from scoring.errors import InputError


class SavedRoundTrip(BaseModel):
    input: str
    output: str
    rate: int
    latency: float = Field(ge=0, le=5)
    measured: date

    def is_for(self, device: dict[str, str | int | float]) -> bool:
        return (self.input, self.output, self.rate) == (device.get("input"), device.get("output"), device.get("rate"))


class _Stored(BaseModel):
    format_version: Literal[1] = 1
    calibrations: list[SavedRoundTrip] = []


def round_trips_path() -> Path:
    return Path(os.environ.get("SUNGRECALL_HOME") or platformdirs.user_config_dir("sungrecall")) / "calibrations.json"


def remembered(device: dict[str, str | int | float]) -> SavedRoundTrip | None:
    return next((each for each in _read() if each.is_for(device)), None)


def remember(trip: RoundTrip) -> None:
    new = SavedRoundTrip.model_validate(trip.device | {"latency": trip.latency, "measured": date.today()})
    others = [each for each in _read() if not each.is_for(trip.device)]
    path = round_trips_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, f"{_Stored(calibrations=[*others, new]).model_dump_json(indent=2)}\n".encode())


def _read() -> list[SavedRoundTrip]:
    path = round_trips_path()
    try:
        return _Stored.model_validate_json(path.read_bytes()).calibrations if path.exists() else []
    except ValidationError:
        raise InputError(f"{path} is damaged. Delete it, and run `sungrecall calibrate` again.") from None
