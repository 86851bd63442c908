"""A table of trials, from `batch`, `export` or anywhere else. Only what an analysis needs is kept of each row."""

import json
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
from sungrecall.analysis.cells import CellReader, number_in
from sungrecall.analysis.columns import DEFAULT_MEASURE, USUAL_NAMES, Choices, Columns, find_columns
from sungrecall.analysis.kiosk_tables import answers_beside
from sungrecall.formats.limits import MB, check_file, check_limit
from sungrecall.formats.quoting import excerpt
from sungrecall.formats.tabular.records import find_header, plain_name, read_records
from sungrecall.messages import first_few
from sungrecall.tables.trials import is_a_reason
from sungrecall.trial.fields import FIELDS, MELODY_FIELDS
from sungrecall.trial.versions import Scorer

MAX_TRIALS = 500_000
MAX_BYTES = 1_500 * MB
"""A row of ours takes about 2 kB."""
SEQUENCE_COLUMNS = ("take", "trial", "trial_number", "trial_index")
KIND_OF_MODE = {"along": "sing_along", "long_note": "long_notes"}
SHAPE_COLUMNS = ("target_form", "target_notes", "target_duration", "target_range", "target_mean_interval")
"""Two melodies that differ in one of these are two melodies, whatever they are called."""
RULES = ("pitch_tolerance", "timing_tolerance", "allow_other_key", "allow_other_octave")
RULES_OF_MATCHING = ("matching", "onset_tolerance", "offset_tolerance", "offset_ratio")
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
    rules: tuple[tuple[str, Any], ...]
    """The settings of its profile that the methods state, with their values."""
    mode: str
    transpose: float
    from_note: int | None
    to_note: int | None


@dataclass(frozen=True, slots=True)
class Observation:
    """A text is empty, and anything else None, where the table doesn't say."""

    row: str
    """Joins it to the notes in its folder."""
    take: str
    """And this to the ratings."""
    participant: str
    item: str
    score: float | None
    features: tuple[float | None, ...]
    condition: str
    attempt: str
    visit: str
    started: datetime | None
    sequence: float | None
    """Its number among the person's trials."""
    block: str
    kind: str
    failed: bool
    spoiled: bool
    exclusion: str
    """Why someone who checked it left it out."""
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
    marks: Mapping[str, set[str]]
    """By column, what was taken for a missing value."""


def read_table(path: Path, choices: Choices) -> Table:
    """A folder stands for its trials.csv."""
    path = path / "trials.csv" if path.is_dir() else path
    check_file(path, MAX_BYTES)
    known = [choices.measure or DEFAULT_MEASURE, choices.participant or "", *USUAL_NAMES["participant"], "recall_file"]
    wanted = set(map(plain_name, known)) - {""}
    found = find_header(path, lambda cells: sum(map(bool, cells)) > 1 and _has_any(cells, wanted))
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
    required = sorted(wanted & set(map(plain_name, header)))
    records = read_records(path, required, max_bytes=MAX_BYTES, most=(MAX_TRIALS, "trials"))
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
    trials, reader = [], CellReader(choices.missing, is_ours="provenance" in columns.others)
    for line, cells in chain([first], records):
        try:
            trials.append(_trial(cells, columns, reader))
        except InputError as error:
            raise InputError(f"{source}, line {line}: {error}") from None
        check_limit(len(trials), MAX_TRIALS, "trials", source)
    _check_for_codes(trials, columns, reader)
    if "started" in columns.others and not any(trial.participant for trial in trials):
        trials = [replace(trial, participant=UNNAMED_SINGER) for trial in trials]
    cautions = list(_tell_namesakes_apart(trials)) if choices.item is None else []
    return Table(source, None, columns, trials, cautions, reader.marks)


def _check_for_codes(trials: list[Observation], columns: Columns, reader: CellReader) -> None:
    """What we measured ourselves has none, unless it is a share that someone has typed over."""

    def may_have_codes(column: str) -> bool:
        ours = FIELDS.get(column) or MELODY_FIELDS.get(column) if "provenance" in columns.others else None
        return ours is None or ours.unit == "0 to 1"

    if may_have_codes(columns.measure):
        scores = [trial.score for trial in trials if trial.score is not None]
        reader.check_numbers(scores, columns.measure, is_measure=True)
    for place, column in enumerate(columns.features.values()):
        if may_have_codes(column):
            reader.check_numbers([value for trial in trials if (value := trial.features[place]) is not None], column)
    for role, name in (("condition", columns.condition), ("attempt", "attempt"), ("visit", "session")):
        reader.check_labels({getattr(trial, role) for trial in trials} - {""}, name or role)
    places = ((trial.participant, (trial.item, trial.attempt, trial.visit, trial.condition)) for trial in trials)
    reader.check_initials((each for each in places if each[0]), columns.participant or "")


def _trial(cells: Mapping[str, str], columns: Columns, reader: CellReader) -> Observation:
    def label(column: str | None) -> str:
        return reader.label(cells.get(column, ""), column) if column else ""

    def other(name: str) -> str:
        return label(columns.others[name]) if name in columns.others else ""

    def ours(name: str) -> str:
        return cells.get(columns.others.get(name, ""), "")

    def number(column: str) -> float | None:
        return reader.number(cells.get(column, ""), column)

    scoring = _scoring(ours("provenance"))
    sequence = next(filter(str.isdecimal, map(other, SEQUENCE_COLUMNS)), None)
    mode = scoring.mode if scoring else other("mode").lower()
    kind = other("block_type").lower() or ("practice" if other("block").lower().startswith("practice") else "")
    return Observation(
        row=ours("row"),
        take=ours("take"),
        participant=reader.participant(cells.get(columns.participant or "", ""), columns.participant or ""),
        item=label(columns.item),
        score=number(columns.measure),
        features=tuple(map(number, columns.features.values())),
        condition=label(columns.condition),
        attempt=other("attempt"),
        visit=other("session") or other("visit"),
        started=_time(ours("started")),
        sequence=float(sequence) if sequence else None,
        block=other("block"),
        kind=intern(kind or KIND_OF_MODE.get(mode, mode)),
        # A column of another program's that is called `error` may well hold a measure.
        failed="provenance" in columns.others and bool(other("error")),
        spoiled=other("status").lower() == "spoiled",
        exclusion=" ".join(reason.split()) if is_a_reason(reason := ours("exclusion_reason")) else "",
        flags=tuple(filter(None, other("flags").split(";"))),
        adaptive=other("order") == "adaptive",
        corrected=other("transcription") == "corrected",
        key_shift=number_in(ours("transposition"), "transposition") if scoring else None,
        attempted=number_in(ours("attempted"), "attempted") if scoring and scoring.partial else None,
        correct_notes=number_in(ours("correct_notes"), "correct_notes") if scoring else None,
        target_notes=number_in(ours("target_notes"), "target_notes") if scoring else None,
        shape=tuple(map(other, SHAPE_COLUMNS)) if scoring else (),
        scoring=scoring,
    )


def _time(text: str) -> datetime | None:
    """A time in another form than ISO 8601 is not guessed at."""
    if not text:
        return None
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
            tuple((name, made["settings"][name]) for name in RULES + RULES_OF_MATCHING if name in made["settings"]),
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
