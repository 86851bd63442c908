"""What the names of sessions or attempts say of their order, where that is beyond doubt."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import product

import numpy as np

from scoring.errors import InputError
from sungrecall.analysis.model.sample import Factor
from sungrecall.formats.values import parse_number
from sungrecall.messages import first_few

NUMBER = re.compile(r"\d+(?:\.\d+)?")
DAYS = {
    **dict.fromkeys(("h", "hr", "hour"), 1 / 24),
    **dict.fromkeys(("d", "day"), 1),
    **dict.fromkeys(("w", "wk", "week"), 7),
    **dict.fromkeys(("m", "mo", "mth", "month"), 365.25 / 12),
    **dict.fromkeys(("y", "yr", "year"), 365.25),
}
AT_THE_START = ("baseline", "bl", "pre", "pretest", "before")
SERIES = (
    (AT_THE_START, ("mid", "midtest", "during"), ("post", "posttest", "after"), ("followup", "retention", "delayed")),
    tuple((word,) for word in ("first", "second", "third", "fourth", "fifth", "sixth")),
    tuple((word,) for word in ("one", "two", "three", "four", "five", "six")),
)
"""Words in their order. Those that stand together mean the same, so two of them in one table are in no order."""
DATE_FORMS = ("%d %m %Y", "%m %d %Y", "%Y %m %d", "%d %m %y", "%m %d %y", "%y %m %d")
DATES_IN_WORDS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%b %Y", "%B %Y", "%m %Y", "%Y %m")
CLOCK_FORMS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
LIKE_A_DATE = re.compile(r"\d+([./-])\d+\1\d+")
LABELS_NAMED = 12


def numbers_or_times(labels: list[str]) -> list[float] | None:
    """None unless all are dates in ISO 8601, or all are numbers."""
    return _all_read(labels, lambda label: datetime.fromisoformat(label).timestamp()) or _all_read(labels, parse_number)


def places_in_time(labels: Factor, people: Factor, order: Sequence[str]) -> list[float] | None:
    """A number for each level that rises with time, or None if their names don't say. `order` is the user's."""
    names = labels.levels
    stated = [name.casefold() for name in order]
    if found := _all_read(names, lambda name: stated.index(name.casefold())) or numbers_or_times(names):
        return found
    if dates := _readings_as_dates(names):
        orders = {tuple(np.argsort(reading, kind="stable")) for reading in dates}
        return dates[0] if len(orders) == 1 else None
    if any(map(LIKE_A_DATE.match, names)):
        return None
    spans = _all_read(names, _days) or _in_a_series(names)
    return _ranks(spans) if spans and len(set(spans)) == len(spans) else _by_their_numbers(labels, people)


def unknown_order(name: str, labels: list[str]) -> InputError:
    example = ",".join(labels) if len(labels) <= LABELS_NAMED else "A,B,C"
    return InputError(
        f"Nothing says in which order the {name}s {first_few(labels, LABELS_NAMED)} came. List them all, earliest "
        f"first, in the manner of --order {example}. Or number them, or add a column `started` with times such as "
        "2025-03-14 10:05. If they are conditions, rename the column."
    )


def _all_read(labels: list[str], read: Callable[[str], float]) -> list[float] | None:
    try:
        return [float(read(label)) for label in labels]
    except (ValueError, OverflowError, OSError):
        return None


def _readings_as_dates(labels: list[str]) -> list[list[float]]:
    """Under each form that fits them all. Only people who write the day first put points between."""
    spaced = [" ".join(re.split(r"[\s./,-]+", label)) for label in labels]
    forms = [form for form in DATE_FORMS if "." not in labels[0] or not form.startswith(("%m", "%y"))]
    if "/" in labels[0]:
        forms.remove("%y %m %d")

    def reading(form: str) -> list[float] | None:
        return _all_read(spaced, lambda label: datetime.strptime(label, form).replace(tzinfo=UTC).timestamp())

    return list(
        filter(None, (reading(date + clock) for date, clock in product([*forms, *DATES_IN_WORDS], CLOCK_FORMS)))
    )


def _days(label: str) -> float:
    """Of a span such as 6M, week 2 or 1 year. Raises ValueError."""
    word, numbers = _letters(label), NUMBER.findall(label)
    if word in AT_THE_START and not numbers:
        return -np.inf
    if len(numbers) != 1 or word.removesuffix("s") not in DAYS or label.startswith("-") or " -" in label:
        raise ValueError(label)
    return float(numbers[0]) * DAYS[word.removesuffix("s")]


def _in_a_series(labels: list[str]) -> list[float] | None:
    for series in SERIES:
        places = {word: float(place) for place, words in enumerate(series) for word in words}
        if all(_letters(label) in places and not NUMBER.search(label) for label in labels):
            return [places[_letters(label)] for label in labels]
    return None


def _by_their_numbers(labels: Factor, people: Factor) -> list[float] | None:
    """As in T1 and T10, or p07_s1 and p07_s2: the words are the same, and one number varies for a person."""
    if len({NUMBER.sub("0", name).casefold() for name in labels.levels}) > 1:
        return None
    numbers = np.array([NUMBER.findall(name) for name in labels.levels], dtype=float)
    varying = [column for column in numbers.T if not people.decides(column[labels.codes])]
    return _ranks(varying[0].tolist()) if len(varying) == 1 else None


def _ranks(values: list[float]) -> list[float]:
    return list(map(float, np.unique(values, return_inverse=True)[1] + 1))


def _letters(label: str) -> str:
    return "".join(filter(str.isalpha, label)).casefold()
