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
    if others := _under(recorder.host_api, _able(devices, "speaker")):
        message += f"\nKeep the microphone, and give --output one of these:{_listed(others)}"
    if others := _under(player.host_api, _able(devices, "microphone")):
        message += f"\nKeep the speaker, and give --device one of these:{_listed(others)}"
    raise DeviceError(message)


def _listings(devices: list[Device], name: str | None, kind: Kind) -> list[Device]:
    """The one device that is meant, as each host API lists it, best first. A label allows only its own host API."""
    able = _able(devices, kind)
    if not able:
        named = f", so {name!r} is not there" if name else ""
        raise DeviceError(
            f"No {kind} was found{named}. Plug one in, and check that the system's sound settings show it."
        )
    is_input = kind == "microphone"
    default = next((device for device in able if (device.default_input if is_input else device.default_output)), None)
    if name is None:
        if default is None:
            raise DeviceError(f"There is no default {kind}. Name one of these:{_listed(able)}")
        return [default, *_twins(default, able)]

    wanted = name.strip().casefold()
    labelled = [device for device in able if wanted == device.label.casefold()]
    found = labelled or [device for device in able if wanted == device.name.casefold()]
    found = found or [device for device in able if wanted and wanted in device.name.casefold()]
    if not found:
        raise DeviceError(f"There is no {kind} called {name!r}. These are connected:{_listed(able)}")
    if default:
        found = _under(default.host_api, found) or found
    best, *rivals = found
    twins = [] if labelled else _twins(best, able)
    if any(rival not in twins for rival in rivals):
        raise DeviceError(f"More than one {kind} is called {name!r}. Name one of these:{_listed(found)}")
    return [best, *twins]


def _twins(device: Device, able: list[Device]) -> list[Device]:
    """The same device under other host APIs. Only names tell, so a name that one host API lists twice tells nothing."""
    namesakes = [other for other in able if _same_name(device, other)]
    unmistakable = [other for other in namesakes if len(_under(other.host_api, namesakes)) == 1]
    if device not in unmistakable:
        return []
    return [other for other in unmistakable if other != device]


def _same_name(one: Device, other: Device) -> bool:
    if "MME" in (one.host_api, other.host_api):
        return one.name[:MME_NAME_LENGTH] == other.name[:MME_NAME_LENGTH]
    return one.name == other.name


def _able(devices: list[Device], kind: Kind) -> list[Device]:
    return [device for device in devices if (device.inputs if kind == "microphone" else device.outputs)]


def _under(host_api: str, devices: list[Device]) -> list[Device]:
    return [device for device in devices if device.host_api == host_api]


def _listed(devices: list[Device]) -> str:
    return "".join(f"\n  {device.label}" for device in devices)
