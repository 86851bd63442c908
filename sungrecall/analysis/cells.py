"""The cells of a table of trials, as labels and numbers, and what stands for a missing one."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable
from contextlib import suppress
from statistics import median
from sys import intern

from scoring.errors import InputError
from sungrecall.formats.quoting import excerpt
from sungrecall.formats.tabular.missing import NO_LABEL, NO_NUMBER, suspected_code
from sungrecall.formats.values import parse_flag, parse_number
from sungrecall.tables.files import unguard

NOTHING_ELSE = "none"
MAY_BE_INITIALS = "NA"


def number_in(text: str, column: str) -> float | None:
    if not text or text.lower() in NO_NUMBER:
        return None
    with suppress(ValueError):
        if math.isfinite(number := parse_flag(text)):
            return number
    raise InputError(f"{column} is '{excerpt(text)}', which is not a number.")


def label_in(text: str) -> str:
    """From a table that we wrote, and that may have been through R or a spreadsheet since."""
    return CellReader((), is_ours=True).label(text, "")


class CellReader:
    """`missing` are the user's codes. Only in a table that `is_ours` is a leading apostrophe a guard."""

    def __init__(self, missing: Collection[str], *, is_ours: bool) -> None:
        self._is_ours, self._trusts = is_ours, NOTHING_ELSE in map(str.lower, missing)
        self._codes = {code for code in missing if code.lower() != NOTHING_ELSE}
        self._numbers = set(_numbers_among(self._codes))
        self._no_labels = self._codes | NO_LABEL - ({MAY_BE_INITIALS} if self._trusts else set())
        self._labels: dict[tuple[str, str], str] = {}
        self.marks: dict[str, set[str]] = defaultdict(set)
        """By column, what was taken for a missing value."""

    def label(self, text: str, column: str) -> str:
        if (column, text) not in self._labels:
            is_missing = text in self._no_labels or not self._numbers.isdisjoint(_numbers_among([text]))
            if is_missing:
                self.marks[column].add(text)
            self._labels[column, text] = "" if is_missing else self._as_written(text)
        return self._labels[column, text]

    def participant(self, text: str, column: str) -> str:
        """Someone may be called NA, which `check_initials` settles once all the rows are known."""
        return text if text == MAY_BE_INITIALS and text not in self._codes else self.label(text, column)

    def number(self, text: str, column: str) -> float | None:
        number = None if text in self._codes else number_in(text, column)
        if text and (number is None or number in self._numbers):
            self.marks[column].add(text)
            return None
        return number

    def check_numbers(self, values: list[float], column: str, *, is_measure: bool = False) -> None:
        if not self._trusts and (code := suspected_code(values, short_too=is_measure)) is not None:
            raise _doubt(f"The column {column} has {code:g}, unlike its other values", f"{code:g}")

    def check_labels(self, labels: Collection[str], column: str) -> None:
        """Among words, a long code is plain to see."""
        numbers = list(_numbers_among(labels))
        self.check_numbers(numbers if len(numbers) == len(labels) else [0, 1, *numbers] * (len(numbers) == 1), column)

    def check_initials(self, trials: Iterable[tuple[str, Hashable]], column: str) -> None:
        """Each trial is its participant and its place in the design. NA is a person if those rows are like one's."""
        cells = Counter(trials)
        counts, repeats = Counter[str](), Counter[str]()
        for (person, _), count in cells.items():
            counts[person] += count
            repeats[person] = max(repeats[person], count)
        own_count, own_repeats = counts.pop(MAY_BE_INITIALS, 0), repeats.pop(MAY_BE_INITIALS, 0)
        if self._trusts or not own_count or not counts:
            return
        is_too_few = own_count < min(min(counts.values()), median(counts.values()) / 2) and not self._is_ours
        if is_too_few or own_repeats > max(repeats.values()):
            raise _doubt(f"The column {column} has NA in {own_count:,} of the rows, unlike any other ID", "NA")

    def _as_written(self, text: str) -> str:
        return intern(unicodedata.normalize("NFC", unguard(text) if self._is_ours else text))


def _numbers_among(texts: Iterable[str]) -> Iterable[float]:
    for text in texts:
        with suppress(ValueError):
            yield parse_number(text)


def _doubt(finding: str, code: str) -> InputError:
    return InputError(
        f"{finding}. If {code} stands for a missing value, give --missing {code}. If it is real, give --missing none."
    )
