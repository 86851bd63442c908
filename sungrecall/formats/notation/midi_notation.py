"""As much notation as a MIDI file states: its key and lyrics and, if its notes keep to a meter, its bars."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from scoring.notes import Notes
from sungrecall.formats.notation.midi_file import MidiEvent, meta_events
from sungrecall.formats.notation.written import (
    MOST_SYMBOLS,
    PICKUP,
    Measure,
    Meter,
    Notation,
    Signs,
    Spelt,
    Syllable,
    Symbol,
    as_meter,
    as_syllable,
)

TEXT, LYRIC, METER, KEY = 0x01, 0x05, 0x58, 0x59
LINE_BREAKS = "/\\"
"""As karaoke files mark them."""
LYRIC_REACH = 0.25
"""Quarter notes by which a syllable may miss the start of its note."""

STEPS = 48
"""Positions are counted in these parts of a quarter note, which halves and triplets both divide."""
HALF_BEAT, THIRD_BEAT, QUARTER_BEAT = STEPS // 2, STEPS // 3, STEPS // 4
GRIDS = (((QUARTER_BEAT, THIRD_BEAT), 2.5), ((QUARTER_BEAT // 2, THIRD_BEAT // 2), 0.7))
"""Usual and finer grids, each with the steps by which a start may miss them."""
EXACT = 0.7
LEGATO = 0.78
"""A note that ends off the grid is written up to the next if it fills this share of the time. Sequencers play 80%."""
LONGEST_TRIPLET = 4 * THIRD_BEAT


def karaoke_words(tracks: list[list[MidiEvent]]) -> list[tuple[int, bytes]]:
    """A .kar file has its syllables as plain text, under headings that begin with @."""
    texts = [event for track in tracks for event in meta_events(track, TEXT)]
    words = [(tick, data) for tick, data in texts if not data.startswith(b"@")]
    return words if len(words) < len(texts) else []


def midi_notation(
    tracks: list[list[MidiEvent]], own: list[MidiEvent], division: int, ticks: dict[float, int], melody: Notes
) -> Notation:
    """`own` is the melody's track, and `ticks` has the tick of each time in `melody`."""

    def stated(kind: int) -> list[tuple[float, bytes]]:
        events = list(meta_events(own, kind)) or [event for track in tracks for event in meta_events(track, kind)]
        return [(STEPS * tick / abs(division), data) for tick, data in sorted(events, key=lambda event: event[0])]

    notes = melody.tolist()
    starts, ends = ([STEPS * ticks[note[side]] / abs(division) for note in notes] for side in (0, 1))
    keys = [(at, int.from_bytes(data[:1], signed=True)) for at, data in stated(KEY)]
    meters = {round(at): as_meter(data[0], 2 ** data[1]) for at, data in stated(METER) if len(data) > 1}
    words = [(STEPS * tick / abs(division), data) for tick, data in karaoke_words(tracks)]
    syllables = _syllables(stated(LYRIC) or words, starts)

    spans = _on_the_grid(starts, ends) if division > 0 and meters.get(0) else None
    measures = _measures(spans, meters, keys) if spans else None
    measures = measures or [Measure("", Signs(_key_at(keys, starts[0])), ())]
    first_measures: dict[int | None, int] = {}
    for place, measure in enumerate(measures):
        for symbol in measure.symbols:
            first_measures.setdefault(symbol.note, place)
    spelt = [
        Spelt(pitch, None, syllables.get(index), first_measures.get(index, 0), STEPS * (off - on) / (end - start))
        for index, ((on, off, pitch), start, end) in enumerate(zip(notes, starts, ends, strict=True))
    ]
    return Notation(measures, spelt)


def _key_at(keys: list[tuple[float, int]], position: float) -> int | None:
    """Sequencers state C major whatever the music is in, so that counts as no key."""
    known = bisect_right(keys, position, key=lambda key: key[0])
    return (keys[known - 1][1] or None) if known else None


def _syllables(events: list[tuple[float, bytes]], starts: list[float]) -> dict[int, Syllable]:
    """By note. A word goes on after a hyphen or, in a file that puts spaces between words, until the next space."""
    texts = [_decoded(data).translate(dict.fromkeys(map(ord, LINE_BREAKS), " ")) for _, data in events]
    has_spaces = any(text != text.strip(" ") for text in texts) and not any(text.endswith("-") for text in texts)
    syllables: dict[int, Syllable] = {}
    for (position, _), (text, following) in zip(events, pairwise([*texts, " "]), strict=True):
        later = bisect_left(starts, position)
        index = min(range(max(0, later - 1), min(len(starts), later + 1)), key=lambda i: abs(starts[i] - position))
        if text.strip() and abs(starts[index] - position) <= LYRIC_REACH * STEPS:
            runs_on = has_spaces and not text[-1].isspace() and not following[:1].isspace()
            syllables.setdefault(index, as_syllable(text.strip().rstrip("-"), runs_on or text.rstrip().endswith("-")))
    return syllables


def _decoded(data: bytes) -> str:
    """MIDI names no encoding."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def _on_the_grid(starts: list[float], ends: list[float]) -> list[tuple[int, int]] | None:
    """Each note's start and end as they would be written. None if the notes were played freely."""
    written = [start for start in map(_snapped, starts) if start is not None]
    if len(set(written)) < len(starts):
        return None
    spans = []
    for start, end, following in zip(written, ends, [*written[1:], None], strict=True):
        in_triplets = start % (QUARTER_BEAT // 2) or (following or 0) % (QUARTER_BEAT // 2)
        grid = THIRD_BEAT if in_triplets else QUARTER_BEAT
        if abs(end - grid * round(end / grid)) > EXACT:
            if following and end - start >= LEGATO * (following - start):
                end = following + grid
            elif not in_triplets and end - start > HALF_BEAT:
                grid = HALF_BEAT
        last = grid * max(math.ceil((end - EXACT) / grid), start // grid + 1)
        spans.append((start, min(last, following or last)))
    return spans


def _snapped(position: float) -> int | None:
    for grids, reach in GRIDS:
        nearest = min((grid * round(position / grid) for grid in grids), key=lambda step: abs(step - position))
        if abs(nearest - position) <= reach:
            return nearest
    return None


def _measures(
    spans: list[tuple[int, int]], meters: dict[int, Meter | None], keys: list[tuple[float, int]]
) -> list[Measure] | None:
    changes = sorted(meters)
    measures: list[Measure] = []
    start = note = pickups = 0
    while note < len(spans):
        later = bisect_right(changes, start)
        meter = meters[changes[later - 1]]
        if meter is None or len(measures) + note > MOST_SYMBOLS:
            return None
        end = min([start + math.ceil(STEPS * meter.length), *changes[later : later + 1]])
        following = meters.get(end)
        if not start and following and end < STEPS * following.length:  # a pickup is exported as a short meter
            meter, pickups = following, 1
        symbols, now = [], start
        while note < len(spans) and spans[note][0] < end:
            first, last = max(start, spans[note][0]), min(end, spans[note][1])
            symbols += [*_symbols(now - start, first - start, None), *_symbols(first - start, last - start, note)]
            now = last
            if spans[note][1] > end:
                break
            note += 1
        symbols += _symbols(now - start, end - start, None)
        number = str(len(measures) + 1 - pickups) if start or not pickups else PICKUP
        measures.append(Measure(number, Signs(_key_at(keys, start), meter), symbols))
        start = end
    return measures


def _symbols(start: int, end: int, note: int | None) -> Iterator[Symbol]:
    """Counted from the bar line. A rest, or a long note that starts or ends in a triplet, is cut at the beat."""
    in_triplets = start % (QUARTER_BEAT // 4) or end % (QUARTER_BEAT // 4)
    cuts = {start, end}
    if note is None or (in_triplets and end - start > LONGEST_TRIPLET):
        cuts |= {beat for beat in (STEPS * math.ceil(start / STEPS), STEPS * (end // STEPS)) if start < beat < end}
    return (Symbol((last - first) / STEPS, note) for first, last in pairwise(sorted(cuts)))
