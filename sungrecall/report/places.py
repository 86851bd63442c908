"""Where a target note is, as a singer would look for it: by its number and, if the score has them, its bar and word."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from sungrecall.formats.notation.written import PICKUP, Notation

MOST_LISTED = 12
"""Numbers or runs of them. More are only counted."""
MOST_BARS, MOST_WORDS = 4, 8
LONGEST_WORD = 40
PUNCTUATION = ' .,;:!?"“”„«»()—–…、。'
TIMES = {2: "second", 3: "third", 4: "fourth"}


class Places:
    """
    >>> Places(None).name([0, 1, 4, 5, 6])
    'notes 1, 2 and 5 to 7'
    """

    def __init__(self, notation: Notation | None) -> None:
        self._bars: list[tuple[str, int]] = []
        """For each note, its bar's number and the time that it is played."""
        self._words: list[list[str] | None] = []
        """For each note, the syllables of its word. The notes of one word share one list."""
        if notation is None:
            return
        if len(notation.measures) > 1:
            measures = [notation.measures[note.measure] for note in notation.notes]
            self._bars = [(measure.number, measure.turn) for measure in measures]
        word: list[str] | None = None
        goes_on = False
        for syllable in (note.syllable for note in notation.notes):
            if syllable and syllable.text:
                word, goes_on = word if goes_on and word else [], syllable.continues
                word.append(syllable.text)
            elif not syllable and not goes_on:
                word = None
            self._words.append(word)

    def name(self, indices: Sequence[int]) -> str:
        """As in 'note 3 (bar 2, "day")' or 'notes 1, 2 and 5 to 9'. Indices count from 0, and rise."""
        numbers = _runs([index + 1 for index in indices])
        if len(numbers) > MOST_LISTED:
            return f"{len(indices)} notes"
        where = ", ".join(filter(None, [self._in_bars(indices), self._on_words(indices)]))
        return f"{'note' if len(indices) == 1 else 'notes'} {listed(numbers)}" + (f" ({where})" if where else "")

    def _in_bars(self, indices: Sequence[int]) -> str:
        """Each time through a repeat is named apart, or its end and its start would read as the bars between them."""
        bars = dict.fromkeys(self._bars[index] for index in indices) if self._bars else {}
        passes, run_count = [], 0
        for turn, group in groupby(bars, itemgetter(1)):
            numbers = [number for number, _ in group]
            counted = [number for number in numbers if number != PICKUP]
            runs = _runs(sorted(map(int, counted))) if all(map(str.isdecimal, counted)) else counted
            names = ["the pickup"] * (PICKUP in numbers)
            names += [f"{'bar' if len(counted) == 1 else 'bars'} {listed(runs)}"] if counted else []
            again = "" if turn == 1 else f", {TIMES[turn]} time" if turn in TIMES else f", time {turn}"
            passes.append(listed(names) + again)
            run_count += len(runs)
        return ", then ".join(passes) if run_count <= MOST_BARS else ""

    def _on_words(self, indices: Sequence[int]) -> str:
        """Words that follow one another are quoted together."""
        phrases: list[list[str]] = []
        last_index, last_word = -2, None
        for index in indices if self._words else ():
            if (word := self._words[index]) and word is not last_word:
                phrases += [] if phrases and index == last_index + 1 else [[]]
                phrases[-1].append("".join(word[:LONGEST_WORD])[:LONGEST_WORD])
            last_index, last_word = index, word
        quoted = [f'"{text}"' for phrase in phrases if (text := " ".join(phrase).strip(PUNCTUATION))]
        return ", ".join(quoted) if sum(map(len, phrases)) <= MOST_WORDS else ""


def listed(items: Sequence[str], last: str = " and ") -> str:
    """
    >>> listed(["a", "b", "c"])
    'a, b and c'
    """
    return last.join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else items[0]


def _runs(numbers: Sequence[int]) -> list[str]:
    items: list[str] = []
    for _, group in groupby(enumerate(numbers), lambda item: item[1] - item[0]):
        run = [str(number) for _, number in group]
        items += run if len(run) < 3 else [f"{run[0]} to {run[-1]}"]
    return items
