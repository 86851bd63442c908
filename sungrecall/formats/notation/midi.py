"""The parts of a Standard MIDI File, as a synthesizer plays them.

Followed: formats 0, 1 and 2; RMID; tempo changes and SMPTE time; pitch bend and its range, taken at the middle of a
note; channel and master tuning; controller, GM, GS and XG resets; all notes off. Settings belong to a port's channel,
whichever track holds them.

Left out: drums (channel 10), pedals, portamento, NRPNs and unknown chunks.

Refused by name: the MIDI Tuning Standard; MPE; GS and XG tuning or key shift; data increment on tuning or bend range;
MIDI 2.0 clips.
"""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, pairwise
from operator import itemgetter
from pathlib import Path

import numpy as np

from scoring.errors import InputError
from scoring.notes import Floats, Notes
from sungrecall.formats.limits import MAX_PARTS, check_limit
from sungrecall.formats.notation.midi_file import (
    BEND,
    CONTROL,
    META,
    NOTE_OFF,
    NOTE_ON,
    SYSEX,
    MidiEvent,
    meta_events,
    read_midi_file,
)
from sungrecall.formats.notation.midi_notation import LYRIC, karaoke_words, midi_notation
from sungrecall.formats.notation.midi_tuning import Tuning
from sungrecall.formats.notation.parts import Part, PlayedPart, has_chords
from sungrecall.formats.notation.written import Notation
from sungrecall.formats.quoting import printable

DRUMS = 9
DEFAULT_TEMPO = 500_000
TRACK_NAME, DEVICE_NAME, PORT, TEMPO = 0x03, 0x09, 0x21, 0x51
SILENCING_CONTROLLERS = {120, 123, 124, 125, 126, 127}
"""All sound off, all notes off, and the changes of mode, which imply it."""
DROP_FRAME_RATE = 30_000 / 1001
BETWEEN_WORDS = b" \r\n/\\"
FEWEST_SYLLABLES = 3
SYLLABLE_REACH = 0.12
"""Seconds. Karaoke shows a syllable a little before its note. Both numbers are our own choices."""
Clock = Callable[[int], float]


@dataclass(slots=True)
class _Note:
    channel: int
    key: int
    tuning: Tuning
    start: int
    end: int | None = None


@dataclass
class _Channel:
    """Which notes are held. Tracks often share a channel and a key, so a release goes to its own track's note."""

    held: dict[tuple[int, int], deque[_Note]] = field(default_factory=lambda: defaultdict(deque))
    """By track and key."""
    spare_releases: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By key, the ticks of releases that found no note in their own track."""
    silenced_at: int = 0

    def release(self, tick: int, track: int, key: int) -> None:
        if notes := self.held.get((track, key)):
            notes.popleft().end = tick
        else:
            self.spare_releases[key].append(tick)

    def silence(self, tick: int) -> None:
        if tick == self.silenced_at:
            return
        self.silenced_at = tick
        for place, notes in list(self.held.items()):
            while notes and notes[0].start < tick:  # a note that starts now is not one of those meant
                notes.popleft().end = tick
            if not notes:
                del self.held[place]

    def release_from_other_tracks(self) -> None:
        for (_, key), notes in self.held.items():
            releases = self.spare_releases[key]
            for note in notes:
                if releases and releases[-1] > note.start:
                    note.end = releases[bisect_right(releases, note.start)]


def midi_parts(path: Path) -> list[Part]:
    """Each track's pitched notes, split by channel where its channels sound together."""
    file = read_midi_file(path)
    check_limit(len(file.tracks), MAX_PARTS, "tracks", path)
    ports = {data for track in file.tracks for kind in (PORT, DEVICE_NAME) for _, data in meta_events(track, kind)}
    check_limit(len(ports), MAX_PARTS, "ports", path)
    parts: list[Part] = []
    for piece in [[track] for track in file.tracks] if file.independent_tracks else [file.tracks]:
        seconds = _clock(piece, file.division)
        words = [event for track in piece for event in meta_events(track, LYRIC)] or karaoke_words(piece)
        syllables = np.unique([seconds(tick) for tick, text in words if text.strip(BETWEEN_WORDS)])
        for track, notes in zip(piece, _play(piece), strict=True):
            found = _track_parts(track, notes, seconds, partial(midi_notation, piece, track, file.division), path)
            parts += [replace(part, words=_meeting(part.notes[:, 0], syllables)) for part in found]
            check_limit(len(parts), MAX_PARTS, "parts", path)
    return parts


def _meeting(onsets: Floats, syllables: Floats) -> float:
    """An accompaniment in quick notes meets every syllable too, so notes with none count against a part, but less."""
    if len(syllables) < FEWEST_SYLLABLES:
        return 0
    early, late = (np.searchsorted(onsets, syllables + reach) for reach in (-SYLLABLE_REACH, SYLLABLE_REACH))
    met = np.count_nonzero(late > early)
    return float(met / len(syllables) * np.sqrt(min(met / len(onsets), 1)))


def _clock(tracks: list[list[MidiEvent]], division: int) -> Clock:
    if division < 0:  # SMPTE: frames a second in the high byte, ticks a frame in the low one
        frames = -(division >> 8)
        ticks_per_second = (DROP_FRAME_RATE if frames == 29 else frames) * (division & 0xFF)
        return lambda tick: tick / ticks_per_second
    tempos = {0: DEFAULT_TEMPO} | {
        tick: int.from_bytes(data[:3]) for track in tracks for tick, data in meta_events(track, TEMPO)
    }
    ticks = sorted(tempos)
    elapsed = [0, *accumulate((following - tick) * tempos[tick] for tick, following in pairwise(ticks))]

    def seconds(tick: int) -> float:
        i = bisect_right(ticks, tick) - 1
        return (elapsed[i] + (tick - ticks[i]) * tempos[ticks[i]]) / (1e6 * division)

    return seconds


def _play(tracks: list[list[MidiEvent]]) -> list[list[_Note]]:
    """Each track's notes. Bends and controllers belong to a port's channel, so the tracks are played together."""
    notes: list[list[_Note]] = [[] for _ in tracks]
    track_ports = [b"\0" for _ in tracks]
    tunings: dict[bytes, Tuning] = defaultdict(Tuning)
    channels: dict[tuple[bytes, int], _Channel] = defaultdict(_Channel)
    merged = [(*event, track) for track, events in enumerate(tracks) for event in events]
    for tick, status, data, track in sorted(merged, key=itemgetter(0)):
        port, kind, channel = track_ports[track], status & 0xF0, status & 0x0F
        if status == META and data[0] in (PORT, DEVICE_NAME):
            track_ports[track] = data[1:]
        elif status == SYSEX:
            tunings[port].sysex(tick, data)
        elif channel == DRUMS:
            continue
        elif kind == NOTE_ON and data[1]:
            note = _Note(channel, data[0], tunings[port], tick)
            channels[port, channel].held[track, note.key].append(note)
            notes[track].append(note)
        elif kind in (NOTE_ON, NOTE_OFF):
            channels[port, channel].release(tick, track, data[0])
        elif kind == BEND:
            tunings[port].bend(tick, channel, *data)
        elif kind == CONTROL and data[0] in SILENCING_CONTROLLERS:
            channels[port, channel].silence(tick)
        elif kind == CONTROL:
            tunings[port].control(tick, channel, *data)
    for state in channels.values():
        state.release_from_other_tracks()
    return notes


def _track_parts(
    track: list[MidiEvent],
    notes: list[_Note],
    seconds: Clock,
    notate: Callable[[dict[float, int], Notes], Notation],
    path: Path,
) -> list[PlayedPart]:
    ticks: dict[float, int] = {}
    lines: dict[int, list[tuple[float, float, float]]] = defaultdict(list)
    for note in notes:
        end = track[-1][0] if note.end is None else note.end
        if end == note.start:
            continue
        onset, offset = seconds(note.start), seconds(end)
        if offset == onset:
            raise InputError(f"{path} is a damaged MIDI file: it has a tempo at which no time passes.")
        ticks |= {onset: note.start, offset: end}
        shift = note.tuning.semitones(note.channel, (note.start + end) / 2)  # half way through is past any scoop
        lines[note.channel].append((onset, offset, round(note.key + shift, 3)))
    if not lines:
        return []

    name = next((printable(data.decode("latin-1")) for _, data in meta_events(track, TRACK_NAME)), "")
    tunings = {note.channel: note.tuning for note in notes}
    unfollowed = {channel: tunings[channel].unfollowed(channel) for channel in lines}
    together = np.array(sorted(note for line in lines.values() for note in line))
    written = partial(notate, ticks)
    if len(lines) == 1 or not has_chords(together):
        return [PlayedPart(name, together, written, max(unfollowed.values()))]
    return [
        PlayedPart(f"{name} channel {channel + 1}".strip(), np.array(sorted(line)), written, unfollowed[channel])
        for channel, line in sorted(lines.items())
    ]
