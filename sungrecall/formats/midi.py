"""Standard MIDI files."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable
from io import BytesIO
from itertools import accumulate
from pathlib import Path

import mido
import numpy as np

from scoring.errors import InputError
from sungrecall.formats.limits import MAX_MIDI_BYTES, check_file
from sungrecall.formats.parts import Part, has_chords

DRUMS = 9
DEFAULT_TEMPO = 500_000
DEFAULT_BEND_RANGE = 2
Clock = Callable[[int], float]


def midi_parts(path: Path) -> list[Part]:
    """Each track's pitched notes, split by channel where its channels sound together."""
    check_file(path, MAX_MIDI_BYTES)
    data = path.read_bytes()
    if not data.startswith(b"MThd"):
        raise InputError(f"{path} is not a MIDI file.")
    try:
        file = mido.MidiFile(file=BytesIO(data), clip=True)
    except EOFError:
        raise InputError(f"{path} is truncated: the MIDI data ends early.") from None
    except (OSError, ValueError, LookupError, mido.KeySignatureError) as error:
        raise InputError(f"{path} is a damaged MIDI file: {error}.") from None
    if file.ticks_per_beat == 0:
        raise InputError(f"{path} is a damaged MIDI file: it has no time unit.")

    parts = []
    shared_clock = _clock(file.tracks, file.ticks_per_beat)
    for track in file.tracks:
        channels = _channel_notes(track, _clock([track], file.ticks_per_beat) if file.type == 2 else shared_clock)
        name = "".join(filter(str.isprintable, track.name)).strip()
        together = np.array(sorted(note for notes in channels.values() for note in notes))
        if len(channels) > 1 and has_chords(together):
            for channel, notes in sorted(channels.items()):
                parts.append(Part(f"{name} channel {channel + 1}".strip(), np.array(sorted(notes))))
        elif channels:
            parts.append(Part(name, together))
    return parts


def _clock(tracks: list[mido.MidiTrack], division: int) -> Clock:
    if division < 0:  # SMPTE: frames a second in the high byte, ticks a frame in the low one
        return lambda tick: tick / (-(division >> 8) * max(1, division & 0xFF))
    tempos = {0: DEFAULT_TEMPO} | {
        tick: message.tempo
        for track in tracks
        for tick, message in zip(accumulate(message.time for message in track), track, strict=True)
        if message.type == "set_tempo"
    }
    ticks = sorted(tempos)
    elapsed = [0, *accumulate((ticks[i + 1] - ticks[i]) * tempos[ticks[i]] for i in range(len(ticks) - 1))]

    def seconds(tick: int) -> float:
        i = bisect_right(ticks, tick) - 1
        return float((elapsed[i] + (tick - ticks[i]) * tempos[ticks[i]]) / (1e6 * division))

    return seconds


def _channel_notes(track: mido.MidiTrack, seconds: Clock) -> dict[int, list[tuple[float, float, float]]]:
    sounding: dict[tuple[int, int], deque[int]] = defaultdict(deque)
    bends: dict[int, list[tuple[int, float]]] = defaultdict(lambda: [(0, 0.0)])
    controls: dict[tuple[int, int], int] = {}
    bend_ranges: dict[int, int] = {}
    spans, tick = [], 0
    for message in track:
        tick += message.time
        channel = getattr(message, "channel", DRUMS)
        if channel == DRUMS:
            continue
        if message.type == "note_on" and message.velocity:
            sounding[channel, message.note].append(tick)
        elif message.type in ("note_on", "note_off") and sounding[channel, message.note]:
            spans.append((channel, message.note, sounding[channel, message.note].popleft(), tick))
        elif message.type == "pitchwheel":
            bends[channel].append((tick, message.pitch / 8192 * bend_ranges.get(channel, DEFAULT_BEND_RANGE)))
        elif message.type == "control_change":
            controls[channel, message.control] = message.value
            if message.control == 6 and controls.get((channel, 100)) == controls.get((channel, 101)) == 0:
                bend_ranges[channel] = message.value  # registered parameter 0
    spans += [(channel, key, start, tick) for (channel, key), starts in sounding.items() for start in starts]

    notes = defaultdict(list)
    for channel, key, start, end in spans:
        if seconds(end) > seconds(start):
            # The bend half way through is past any scoop.
            _, bend = bends[channel][bisect_right(bends[channel], ((start + end) / 2, np.inf)) - 1]
            notes[channel].append((seconds(start), seconds(end), round(key + bend, 3)))
    return notes
