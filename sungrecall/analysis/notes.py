"""What the verdicts on single notes add up to: each singer's errors, and the notes of each melody that go wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from scoring.errors import InputError
from scoring.measures.singing import PitchErrors, error_summary, errors_of_notes, interval_compression
from scoring.notes import PITCH, Measures, Notes, as_notes
from sungrecall.analysis.cells import number_in
from sungrecall.analysis.table import MAX_BYTES, Observation, Scoring
from sungrecall.formats.tabular.records import read_records
from sungrecall.tables.target_verdicts import TABLE

NOTE_COLUMNS = ("target_onset", "target_offset", "target_pitch")
ERROR_COLUMNS = ("cents_from_target", "cents")
OUTCOMES = {"hit": "right", "wrong_pitch": "wrong_pitch", "early": "mistimed", "late": "mistimed", "missed": "missed"}
CENT_DECIMALS = 2
TargetCells = tuple[tuple[str, ...], ...]
Rows = list[Mapping[str, str]]


@dataclass(frozen=True, eq=False)
class SungMelody:
    notes: Notes
    """Those that were asked for, before any transposition."""
    first_note: int
    """Counted from 1 in the whole target."""
    outcomes: list[Counter[str]]
    """For each note, how many takes had each of `OUTCOMES`. Takes of another tune are not counted."""

    @cached_property
    def intervals(self) -> list[float]:
        return list(np.diff(self.notes[:, PITCH]).round(CENT_DECIMALS))

    def share_wrong(self, index: int) -> float | None:
        counts = self.outcomes[index]
        return 1 - counts["right"] / counts.total() if counts else None


SEVERAL_MELODIES = SungMelody(np.empty((0, 3)), 1, [])
"""For an item that is a group of melodies, whose notes can't be laid over each other."""


@dataclass
class NoteSummary:
    singers: dict[str, Measures] = field(default_factory=dict)
    melodies: dict[str, SungMelody] = field(default_factory=dict)
    absence: str = ""
    """Why there are none."""


def summarise_notes(trials_path: Path | None, trials: list[Observation]) -> NoteSummary:
    path = trials_path and trials_path.with_name(f"{TABLE}.csv")
    if not path or not path.is_file():
        return NoteSummary(absence=f"They need the {TABLE}.csv that `batch` and `export` write beside the trials.")
    try:
        return _summarise(path, trials)
    except InputError as error:
        return NoteSummary(absence=str(error))


def _summarise(path: Path, trials: list[Observation]) -> NoteSummary:
    other_run = InputError(f"{path.name} is not of the same run as the trials, or one of the two was sorted or cut.")
    waiting = {trial.row: trial for trial in trials}
    if len(waiting) < len(trials):
        raise other_run
    summary = NoteSummary()
    errors: dict[str, PitchErrors] = defaultdict(PitchErrors)
    read_notes, as_written = cache(_notes), cache(_as_written)  # a study has far fewer targets than takes
    for row, rows in _takes(path):
        if (trial := waiting.pop(row, None)) is None:
            continue
        verdicts, target = [cells["verdict"] for cells in rows], tuple(map(itemgetter(*NOTE_COLUMNS), rows))
        if not trial.scoring or (verdicts.count("hit"), len(target)) != (trial.correct_notes, trial.target_notes):
            raise other_run
        errors[trial.participant].add(errors_of_notes(read_notes(target), _cents(rows)))
        if trial.item:
            _count(summary.melodies, trial, as_written(target, trial.scoring), verdicts)
    if waiting:
        raise other_run
    summary.singers = {
        name: {"notes": len(pooled.notes), **error_summary(pooled)}
        | {"interval_compression": interval_compression(pooled.intervals)}
        for name, pooled in errors.items()
    }
    return summary


def _takes(path: Path) -> Iterator[tuple[str, Rows]]:
    records = read_records(path, ["row", *NOTE_COLUMNS, "verdict", *ERROR_COLUMNS], max_bytes=MAX_BYTES)
    for row, of_take in groupby((cells for _, cells in records), key=lambda cells: cells["row"]):
        yield row, list(of_take)


def _notes(target: TargetCells) -> Notes:
    return as_notes(np.array([[number_in(cell, "a target note") for cell in note] for note in target], float), "target")


def _cents(rows: Rows) -> dict[int, tuple[float, float]]:
    cents = ([number_in(cells[column], column) for column in ERROR_COLUMNS] for cells in rows)
    return {index: (error, judged or 0) for index, (error, judged) in enumerate(cents) if error is not None}


def _as_written(target: TargetCells, scoring: Scoring) -> SungMelody:
    first = scoring.from_note or 1
    asked = _notes(target)[first - 1 : scoring.to_note] - np.array([0, 0, scoring.transpose])
    return SungMelody(asked, first, [])


def _count(melodies: dict[str, SungMelody], trial: Observation, sung: SungMelody, verdicts: list[str]) -> None:
    if trial.item not in melodies:
        melodies[trial.item] = replace(sung, outcomes=[Counter() for _ in sung.notes])
    melody = melodies[trial.item]
    if sung.intervals != melody.intervals:
        melodies[trial.item] = SEVERAL_MELODIES
    elif "weak_alignment" not in trial.flags:
        for counts, verdict in zip(melody.outcomes, verdicts[sung.first_note - 1 :], strict=False):
            if verdict in OUTCOMES:
                counts[OUTCOMES[verdict]] += 1
