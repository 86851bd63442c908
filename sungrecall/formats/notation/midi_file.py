"""The chunks and events of a Standard MIDI File.

mido's reader is not used: it stops at a chunk of unknown type, loses the time before an unknown meta event, and needs
several seconds for a megabyte.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from scoring.errors import InputError
from sungrecall.formats.limits import MAX_MIDI_BYTES, MAX_VOICE_NOTES, check_file, check_limit

NOTE_OFF, NOTE_ON, CONTROL, PROGRAM, PRESSURE, BEND = 0x80, 0x90, 0xB0, 0xC0, 0xD0, 0xE0
SYSEX, SYSEX_PACKET, META = 0xF0, 0xF7, 0xFF
SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1, 0xF6: 0, 0xF8: 0, 0xFA: 0, 0xFB: 0, 0xFC: 0, 0xFE: 0}
"""Messages that belong on a cable, but that some recorders store."""
SEVEN_BITS = bytes(min(byte, 127) for byte in range(256))
"""Some programs write a velocity over 127."""

MidiEvent = tuple[int, int, bytes]
"""Tick, status and data. A meta event's data begins with its type, and a SysEx message has no F0 or F7."""


@dataclass(frozen=True)
class MidiFile:
    independent_tracks: bool
    """Format 2, in which each track is a piece of its own."""
    division: int
    tracks: list[list[MidiEvent]]


def read_midi_file(path: Path) -> MidiFile:
    check_file(path, MAX_MIDI_BYTES)
    try:
        data = _unwrap(path.read_bytes())
        if data.startswith(b"SMF2CLIP"):
            raise InputError(f"{path} is a MIDI 2.0 clip. Export it as a Standard MIDI File.")
        if not data.startswith(b"MThd"):
            raise InputError(f"{path} is not a MIDI file.")
        chunks = _chunks(data, "big")
        layout, count, division = struct.unpack_from(">HHh", next(chunks)[1])
        bodies = (body for kind, body in chunks if kind == b"MTrk")  # readers must skip other kinds
        tracks = [list(_events(next(bodies), path)) for _ in range(count)]
    except InputError:
        raise
    except (StopIteration, IndexError, struct.error):
        raise InputError(f"{path} is truncated: the MIDI data ends early.") from None
    except ValueError as error:
        raise InputError(f"{path} is a damaged MIDI file: {error}.") from None
    if division == 0 or (division < 0 and division & 0xFF == 0):
        raise InputError(f"{path} is a damaged MIDI file: it has no time unit.")
    return MidiFile(layout == 2, division, tracks)


def meta_events(track: list[MidiEvent], kind: int) -> Iterator[tuple[int, bytes]]:
    """The tick and the data of each of this type."""
    return ((tick, data[1:]) for tick, status, data in track if status == META and data[0] == kind)


def _unwrap(data: bytes) -> bytes:
    """Windows' RMID format holds a whole MIDI file in one chunk."""
    if data[:4] == b"RIFF" and data[8:12] == b"RMID":
        return next(body for kind, body in _chunks(data[12:], "little") if kind == b"data")
    return data


def _chunks(data: bytes, byte_order: Literal["big", "little"]) -> Iterator[tuple[bytes, bytes]]:
    """The type and body of each whole chunk."""
    at = 0
    while at + 8 <= len(data):
        size = int.from_bytes(data[at + 4 : at + 8], byte_order)
        end = at + 8 + size
        if end > len(data):
            return
        yield data[at : at + 4], data[at + 8 : end]
        at = end + (size % 2 if byte_order == "little" else 0)  # RIFF pads a chunk to an even size


def _events(track: bytes, path: Path) -> Iterator[MidiEvent]:
    at = tick = running_status = 0
    sysex = bytearray()
    notes_by_channel = [0] * 16
    while at < len(track):
        wait, at = _variable_length(track, at)
        tick += wait
        status = track[at]
        if status >= NOTE_OFF:
            at += 1
        elif not (status := running_status):
            raise ValueError("an event has no status byte")

        if status < SYSEX:
            running_status = status
            size = 1 if status & 0xF0 in (PROGRAM, PRESSURE) else 2
            data = track[at : at + size].translate(SEVEN_BITS)
        elif status == META:
            kind = track[at : at + 1]
            size, at = _variable_length(track, at + 1)
            data = kind + track[at : at + size]
        elif status in (SYSEX, SYSEX_PACKET):
            size, at = _variable_length(track, at)
            if status == SYSEX:
                sysex.clear()
            sysex += track[at : at + size]
            status, data = SYSEX_PACKET, b""
            if sysex.endswith(b"\xf7"):  # only the last of a message's packets does
                status, data = SYSEX, bytes(sysex).strip(b"\xf0\xf7")
                sysex.clear()
        elif status in SYSTEM_DATA_BYTES:
            size, data = SYSTEM_DATA_BYTES[status], b""
        else:
            raise ValueError(f"the status byte 0x{status:02x} is undefined")
        at += size
        if at > len(track):
            raise ValueError("an event runs past the end of its track")
        if status & 0xF0 == NOTE_ON and data[1]:
            notes_by_channel[status & 0x0F] += 1
            check_limit(notes_by_channel[status & 0x0F], MAX_VOICE_NOTES, "notes in a part", path)
        yield tick, status, data


def _variable_length(track: bytes, start: int) -> tuple[int, int]:
    """A number of seven bits a byte, and where it ends."""
    if track[start] < 0x80:
        return track[start], start + 1
    number = 0
    for at in range(start, start + 4):
        number = number << 7 | track[at] & 0x7F
        if track[at] < 0x80:
            return number, at + 1
    raise ValueError("a time or length has more than four bytes")
