"""A part's main line, without the alternatives that editors print beside it. The numbers are our own choices."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from sungrecall.formats.notation.bars import TIE_GAP, Bar, VoiceKey, WrittenNote

BRIEF = 0.5
"""A part's other voices are alternatives if together they sound for at most this share of its main voice's time."""
SUNG_TO_WORDS = 0.2
"""The share of the notes that have a syllable. Melismas have few, and a piano's cue of the words has fewer."""


def has_words(notes: Iterable[WrittenNote]) -> bool:
    worded = [bool(note.lyrics) for note in notes]
    return sum(worded) > SUNG_TO_WORDS * len(worded)


def notes_by_part(bars: Iterable[Bar]) -> dict[str, list[WrittenNote]]:
    notes = defaultdict(list)
    for note in (note for bar in bars for note in bar.notes):
        notes[note.voice[0]].append(note)
    return notes


def drop_optional_notes(bars: list[Bar]) -> Counter[str]:
    """Those printed small, over or under a note of full size. Return how many each part had."""
    dropped: Counter[str] = Counter()
    for bar in (bar for bar in bars if any(note.is_small for note in bar.notes)):
        kept = []
        for part, notes in notes_by_part([bar]).items():
            full = sorted((note.position, note.position + note.length) for note in notes if not note.is_small)
            starts, reached = [start for start, _ in full], np.maximum.accumulate([0, *(end for _, end in full)])
            for note in notes:
                begun = np.searchsorted(starts, note.position + note.length - TIE_GAP)
                if note.is_small and reached[begun] > note.position + TIE_GAP:
                    dropped[part] += 1
                else:
                    kept.append(note)
        bar.notes = kept
    return dropped


def gather_main_voices(bars: list[Bar]) -> dict[str, VoiceKey]:
    """For each part that has one. In a bar where a sung part's main voice is silent, another carries its line."""
    mains, sung = {}, set()
    by_bar = [notes_by_part([bar]) for bar in bars]
    sounding: dict[str, Counter[VoiceKey]] = defaultdict(Counter)
    for part, notes in (entry for parts in by_bar for entry in parts.items()):
        sounding[part].update(_times(notes))
    for part, notes in notes_by_part(bars).items():
        times = sounding[part]
        main = max(times, key=times.__getitem__)
        if sum(times.values()) <= (1 + BRIEF) * times[main]:
            mains[part] = main
            sung |= {part} if has_words(notes) else set()
    for part, notes in (entry for parts in by_bar for entry in parts.items()):
        if part in sung and mains[part] not in (in_bar := _times(notes)):
            carrier = max(in_bar, key=in_bar.__getitem__)
            for note in (note for note in notes if note.voice == carrier):
                note.voice = mains[part]
    return mains


def _times(notes: list[WrittenNote]) -> dict[VoiceKey, float]:
    """For how many quarter notes each voice sounds in a bar. A chord counts once."""
    times: dict[VoiceKey, float] = defaultdict(float)
    for (voice, _), length in {(note.voice, note.position): note.length for note in notes}.items():
        times[voice] += length
    return times
