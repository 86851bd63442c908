"""Remembers the round trip of each pair of devices."""

import os
from contextlib import suppress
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
    routing: str | None = None
    """The devices behind a sound server."""
    latency: float = Field(ge=0, le=5)
    measured: date

    def is_for(self, device: dict[str, str | int | float]) -> bool:
        is_named = (self.input, self.output, self.rate) == tuple(map(device.get, ("input", "output", "rate")))
        return is_named and self.routing in (None, device.get("routing"))


class _Stored(BaseModel):
    format_version: Literal[1] = 1
    calibrations: list[SavedRoundTrip] = []


def round_trips_path() -> Path:
    return Path(os.environ.get("SUNGRECALL_HOME") or platformdirs.user_config_dir("sungrecall")) / "calibrations.json"


def remembered(device: dict[str, str | int | float]) -> SavedRoundTrip | None:
    """One that was saved without its routing is tied to the first that it is used with."""
    found = next((each for each in _read() if each.is_for(device)), None)
    if found and found.routing != device.get("routing"):
        with suppress(OSError):
            _save(device, found.latency, found.measured)
    return found


def remember(trip: RoundTrip) -> None:
    _save(trip.device, trip.latency, date.today())


def _save(device: dict[str, str | int | float], latency: float, measured: date) -> None:
    new = SavedRoundTrip.model_validate(device | {"latency": latency, "measured": measured})
    others = [each for each in _read() if not each.is_for(device)]
    path = round_trips_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, f"{_Stored(calibrations=[*others, new]).model_dump_json(indent=2, exclude_none=True)}\n".encode())


def _read() -> list[SavedRoundTrip]:
    path = round_trips_path()
    try:
        return _Stored.model_validate_json(path.read_bytes()).calibrations if path.exists() else []
    except ValidationError:
        raise InputError(f"{path} is damaged. Delete it, and run `sungrecall calibrate` again.") from None
