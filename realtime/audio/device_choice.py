"""Which microphone and speaker a user means. Another device is never used in the place of the one meant."""

from itertools import product
from typing import Literal

from realtime.audio.devices import Device, DeviceError

Kind = Literal["microphone", "speaker"]
MME_NAME_LENGTH = 31  # Windows' default host API cuts names off here


def choose(devices: list[Device], name: str | None, kind: Kind) -> Device:
    """The default device, or the one with this label, name or part of a name."""
    return _listings(devices, name, kind)[0]


def choose_duplex(devices: list[Device], microphone: str | None, speaker: str | None) -> tuple[Device, Device]:
    """A microphone and a speaker for one stream, which PortAudio opens only if they have the same host API."""
    microphones = _listings(devices, microphone, "microphone")
    speakers = _listings(devices, speaker, "speaker")
    for recorder, player in product(microphones, speakers):
        if recorder.host_api == player.host_api:
            return recorder, player

    recorder, player = microphones[0], speakers[0]
    message = (
        "Singing along and calibrating need a microphone and a speaker of the same host API, "
        f"but {recorder.name!r} is under {recorder.host_api} and {player.name!r} is under {player.host_api}."
    )
    if others := _under(recorder.host_api, _of_kind(devices, "speaker")):
        message += f"\nKeep the microphone, and give --output one of these:{_listed(others)}"
    if others := _under(player.host_api, _of_kind(devices, "microphone")):
        message += f"\nKeep the speaker, and give --device one of these:{_listed(others)}"
    raise DeviceError(message)


def _listings(devices: list[Device], name: str | None, kind: Kind) -> list[Device]:
    """Every listing of the one device that `name` means, the preferred host API's first.

    A label ("name, host API") is tried first, then a whole name, then part of a name. A label allows only its own host
    API.
    """
    candidates = _of_kind(devices, kind)
    if not candidates:
        named = f", so {name!r} is not there" if name else ""
        raise DeviceError(
            f"No {kind} was found{named}. Plug one in, and check that the system's sound settings show it."
        )
    is_input = kind == "microphone"
    default = next(
        (device for device in candidates if (device.default_input if is_input else device.default_output)), None
    )
    if name is None:
        if default is None:
            raise DeviceError(f"There is no default {kind}. Name one of these:{_listed(candidates)}")
        return [default, *_under_other_apis(default, candidates)]

    wanted = name.strip().casefold()
    labelled = [device for device in candidates if wanted == device.label.casefold()]
    found = labelled or [device for device in candidates if wanted == device.name.casefold()]
    found = found or [device for device in candidates if wanted and wanted in device.name.casefold()]
    if not found:
        raise DeviceError(f"There is no {kind} called {name!r}. These are connected:{_listed(candidates)}")
    if default:
        found = _under(default.host_api, found) or found
    best, *rivals = found
    same_device = [] if labelled else _under_other_apis(best, candidates)
    if any(rival not in same_device for rival in rivals):
        raise DeviceError(f"More than one {kind} is called {name!r}. Name one of these:{_listed(found)}")
    return [best, *same_device]


def _under_other_apis(device: Device, candidates: list[Device]) -> list[Device]:
    """The listings of the same hardware under other host APIs.

    They can be matched only by name, so a host API that lists the name twice is left out.
    """
    namesakes = [other for other in candidates if _same_name(device, other)]
    unmistakable = [other for other in namesakes if len(_under(other.host_api, namesakes)) == 1]
    if device not in unmistakable:
        return []
    return [other for other in unmistakable if other != device]


def _same_name(one: Device, other: Device) -> bool:
    if "MME" in (one.host_api, other.host_api):
        return one.name[:MME_NAME_LENGTH] == other.name[:MME_NAME_LENGTH]
    return one.name == other.name


def _of_kind(devices: list[Device], kind: Kind) -> list[Device]:
    """The devices that can record, for a microphone, or play, for a speaker."""
    return [device for device in devices if (device.inputs if kind == "microphone" else device.outputs)]


def _under(host_api: str, devices: list[Device]) -> list[Device]:
    return [device for device in devices if device.host_api == host_api]


def _listed(devices: list[Device]) -> str:
    return "".join(f"\n  {device.label}" for device in devices)
