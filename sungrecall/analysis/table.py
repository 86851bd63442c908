"""A table of trials, from `batch`, `export` or anywhere else. Only what an analysis needs is kept of each row."""

import json
import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from itertools import chain
from pathlib import Path
from sys import intern
from typing import Any

from scoring.errors import InputError
from sungrecall.analysis.columns import DEFAULT_MEASURE, USUAL_NAMES, Choices, Columns, find_columns
from sungrecall.analysis.kiosk_tables import answers_beside
from sungrecall.formats.limits import MB, check_file, check_limit
from sungrecall.formats.quoting import excerpt
from sungrecall.formats.tabular.delimited import find_row
from sungrecall.formats.tabular.records import plain_name, read_records
from sungrecall.formats.values import parse_flag
from sungrecall.messages import first_few
from sungrecall.tables.files import unguard
from sungrecall.trial.versions import Scorer

MAX_TRIALS = 500_000
MAX_BYTES = 1_500 * MB
"""A row of ours takes about 2 kB."""
NO_LABEL = ("", "NA")
NO_NUMBER = ("", "na", "n/a", "#n/a", "nan", "null", "none", ".")
KIND_OF_MODE = {"along": "sing_along", "long_note": "long_notes"}
SHAPE_COLUMNS = ("target_form", "target_notes", "target_duration", "target_range", "target_mean_interval")
"""Two melodies that differ in one of these are two melodies, whatever they are called."""
NAMES_SHOWN = 3
UNNAMED_SINGER = "Singer"
Records = Iterable[tuple[int, Mapping[str, str]]]


@dataclass(frozen=True, slots=True)
class Scoring:
    """From a row's provenance: how it was scored, and which notes were asked for."""

    scorer: Scorer
    version: str
    tracker: str | None
    profile: str
    partial: bool
    mode: str
    transpose: float
    from_note: int | None
    to_note: int | None


@dataclass(frozen=True, slots=True)
class Observation:
    """A text is empty, and anything else None, where the table doesn't say."""

    row: str
    """Joins it to the other tables of its folder."""
    participant: str
    item: str
    score: float | None
    features: tuple[float | None, ...]
    condition: str
    attempt: str
    visit: str
    started: datetime | None
    block: str
    kind: str
    failed: bool
    spoiled: bool
    flags: tuple[str, ...]
    adaptive: bool
    corrected: bool
    key_shift: float | None
    """Semitones from the key that was played to the singer's."""
    attempted: float | None
    """The share of the melody, if only that much was scored."""
    correct_notes: float | None
    target_notes: float | None
    shape: tuple[str, ...]
    scoring: Scoring | None


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    path: Path | None
    columns: Columns
    trials: list[Observation]
    cautions: list[str]


def read_table(path: Path, choices: Choices) -> Table:
    """A folder stands for its trials.csv."""
    path = path / "trials.csv" if path.is_dir() else path
    check_file(path, MAX_BYTES)
    known = [choices.measure or DEFAULT_MEASURE, choices.participant or "", *USUAL_NAMES["participant"], "recall_file"]
    wanted = set(map(plain_name, known)) - {""}
    found = find_row(path, lambda cells: sum(map(bool, cells)) > 1 and _has_any(cells, wanted), spaces=False)
    if not found:
        raise InputError(
            f"{path} has no header with the columns {known[0]} and {known[1] or 'participant'}. "
            "Name yours with --measure and --participant."
        )
    _, (_, header) = found
    asked_for = (
        name for name in (*choices.features, choices.condition or "") if not _has_any(header, {plain_name(name)})
    )
    answers = answers_beside(path, list(filter(None, asked_for)))
    columns = find_columns([*header, *answers], choices, str(path))  # before a long file is read
    records = read_records(path, sorted(wanted & set(map(plain_name, header))), max_bytes=MAX_BYTES)
    if answers:
        records = _with_answers(records, answers, columns.participant or "")
    return replace(_table(records, choices, str(path)), name=path.name, path=path)


def table_of(rows: Iterable[Mapping[str, Any]], choices: Choices) -> Table:
    """From a program's own rows, in which None and NaN are missing values."""

    def text(value: Any) -> str:
        is_missing = not isinstance(value, str) and str(value) in ("None", "nan", "<NA>", "NaT")
        return "" if is_missing else str(value).strip()

    records = ((line, {str(name): text(cell) for name, cell in row.items()}) for line, row in enumerate(rows, 1))
    return _table(records, choices, "The table")


def number_in(text: str, column: str) -> float | None:
    if text.lower() in NO_NUMBER:
        return None
    try:
        if math.isfinite(number := parse_flag(text)):
            return number
    except ValueError:
        pass
    raise InputError(f"{column} is '{excerpt(text)}', which is not a number.")


def label_in(text: str) -> str:
    return "" if text in NO_LABEL else intern(unicodedata.normalize("NFC", unguard(text)))


def _with_answers(
    records: Records, answers: dict[str, dict[str, str]], who: str
) -> Iterator[tuple[int, dict[str, str]]]:
    for line, cells in records:
        person = cells.get(who) or cells.get(plain_name(who), "")
        yield line, {**cells, **{question: given.get(person, "") for question, given in answers.items()}}


def _has_any(cells: list[str], names: set[str]) -> bool:
    return not names.isdisjoint(map(plain_name, cells))


def _table(records: Records, choices: Choices, source: str) -> Table:
    records = iter(records)
    if (first := next(records, None)) is None:
        raise InputError(f"{source} has no rows.")
    columns = find_columns(first[1].keys(), choices, source)
    trials = []
    for line, cells in chain([first], records):
        try:
            trials.append(_trial(cells, columns))
        except InputError as error:
            raise InputError(f"{source}, line {line}: {error}") from None
        check_limit(len(trials), MAX_TRIALS, "trials", source)
    if "started" in columns.others and not any(trial.participant for trial in trials):
        trials = [replace(trial, participant=UNNAMED_SINGER) for trial in trials]
    cautions = list(_tell_namesakes_apart(trials)) if choices.item is None else []
    return Table(source, None, columns, trials, cautions)


def _trial(cells: Mapping[str, str], columns: Columns) -> Observation:
    def label(column: str | None) -> str:
        return label_in(cells.get(column, "")) if column else ""

    def other(name: str) -> str:
        return label(columns.others.get(name))

    def number(column: str) -> float | None:
        return number_in(cells.get(column, ""), column)

    scoring = _scoring(cells.get(columns.others.get("provenance", ""), ""))
    mode = scoring.mode if scoring else other("mode").lower()
    kind = other("block_type").lower() or ("practice" if other("block").lower().startswith("practice") else "")
    return Observation(
        row=other("row"),
        participant=label(columns.participant),
        item=label(columns.item),
        score=number(columns.measure),
        features=tuple(map(number, columns.features.values())),
        condition=label(columns.condition),
        attempt=other("attempt"),
        visit=other("session") or other("visit"),
        started=_time(cells.get(columns.others.get("started", ""), "")),
        block=other("block"),
        kind=intern(kind or KIND_OF_MODE.get(mode, mode)),
        # A column of another program's that is called `error` may well hold a measure.
        failed="provenance" in columns.others and bool(other("error")),
        spoiled=other("status").lower() == "spoiled",
        flags=tuple(filter(None, other("flags").split(";"))),
        adaptive=other("order") == "adaptive",
        corrected=other("transcription") == "corrected",
        key_shift=number(columns.others.get("transposition", "")) if scoring else None,
        attempted=number(columns.others.get("attempted", "")) if scoring and scoring.partial else None,
        correct_notes=number(columns.others.get("correct_notes", "")) if scoring else None,
        target_notes=number(columns.others.get("target_notes", "")) if scoring else None,
        shape=tuple(map(other, SHAPE_COLUMNS)) if scoring else (),
        scoring=scoring,
    )


def _time(text: str) -> datetime | None:
    """A time in another form than ISO 8601 is not guessed at: the order of the rows then stands for it."""
    try:
        time = datetime.fromisoformat(text)
        return time if time.tzinfo else time.astimezone()
    except (ValueError, OverflowError):
        return None


def _scoring(provenance: str) -> Scoring | None:
    if not provenance.startswith("{"):
        return None
    try:
        made = json.loads(provenance)
        conditions = made["conditions"]
        return _shared_scoring(
            Scorer.of(made),
            *(str(made["version"]), made.get("tracker"), str(made["profile"])),
            bool(made["settings"].get("allow_partial")),
            *(str(conditions["mode"]), float(conditions["transpose"])),
            *(conditions.get(name) and int(conditions[name]) for name in ("from_note", "to_note")),
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None  # another program's


_shared_scoring = lru_cache(maxsize=1024)(Scoring)


def _tell_namesakes_apart(trials: list[Observation]) -> Iterator[str]:
    """Renames, in place, each further melody that goes by one name, and says so."""
    forms: dict[str, dict[object, int]] = defaultdict(dict)
    for place, trial in enumerate(trials):
        if trial.scoring and trial.item:
            known = forms[trial.item]
            number = known.setdefault((trial.shape, trial.scoring.from_note, trial.scoring.to_note), len(known) + 1)
            if number > 1:
                trials[place] = replace(trial, item=f"{trial.item} (form {number})")
    if shared := [excerpt(name) for name, known in forms.items() if len(known) > 1]:
        yield (
            f"More than one melody, rhythm or range of notes goes by the name {first_few(shared, NAMES_SHOWN)}. "
            'Each is an item of its own, marked as in "(form 2)".'
        )
