"""The findings as plain rows: what the CSV files and model.json hold, and what a program gets."""

from collections.abc import Iterator
from typing import Any

from scipy.special import ndtri

from scoring.notes import Floats, Notes
from sungrecall.analysis.groups import group_rows
from sungrecall.analysis.model.comparisons import Comparison
from sungrecall.analysis.model.estimates import Estimates
from sungrecall.analysis.model.sample import CONDITION, MELODY, PARTICIPANT, Factor
from sungrecall.analysis.model.study_model import LEVEL, Interval, StudyModel
from sungrecall.analysis.notes import OUTCOMES
from sungrecall.analysis.raters import RaterAgreement
from sungrecall.analysis.study import Findings
from sungrecall.formats.inline import as_inline
from sungrecall.version import __version__

Row = dict[str, Any]
REACH = float(ndtri((1 + LEVEL) / 2))
LONGEST_WRITTEN = 1000
"""Notes. A longer melody would not fit in a spreadsheet's cell."""


def ability_rows(findings: Findings) -> list[Row]:
    sample, model = findings.sample, findings.model
    people = sample.people
    rows = _rows("participant", people, "ability", model.abilities if model else None, sample.scores)
    if model and sample.bounded:
        for row, expected in zip(rows, model.expected_scores.tolist(), strict=True):
            row["expected_score"] = expected
    if (conditions := sample.factors.get(CONDITION)) and people.decides(conditions.codes):
        for row, code in zip(rows, conditions.codes[people.first_trials], strict=True):
            row["condition"] = conditions.levels[code]
    return sorted(rows, key=lambda row: row["participant"])


def item_rows(findings: Findings) -> list[Row]:
    """The last columns make the table a bank for an adaptive block, with no other file."""
    sample, model = findings.sample, findings.model
    if not (melodies := sample.melodies):
        return []
    rows = _rows("item", melodies, "difficulty", model.difficulties if model else None, sample.scores)
    sung = findings.notes.melodies
    for row, trial in zip(rows, melodies.first_trials, strict=True):
        row["melody"] = _written(sung[row["item"]].notes if row["item"] in sung else None)
        row |= {_feature_column(name): sample.features[name][trial].item() for name in _melody_features(model)}
    rows.sort(key=lambda row: row["item"])
    if model is None:
        return rows
    for melody in findings.new_melodies:
        row = {"item": melody.name, **_estimate("difficulty", *model.predicted_difficulty(melody.features))}
        row |= {"trials": 0, "mean_score": None, "melody": _written(melody.notes)}
        rows.append(row | {_feature_column(name): value for name, value in melody.features.items()})
    ability_mean, ability_sd = model.population
    scale = {
        "measure": findings.measure,
        "bounded": bool(sample.bounded),
        "trial_sd": model.trial_spread,
        "ability_mean": ability_mean,
        "ability_sd": ability_sd,
        "first_attempt_shift": model.first_attempt_shift,
        "judging": findings.judging,
    }
    return [row | scale for row in rows]


def singer_rows(findings: Findings) -> list[Row]:
    return [{"participant": name, **errors} for name, errors in sorted(findings.notes.singers.items())]


def note_rows(findings: Findings) -> list[Row]:
    return [
        {"item": item, "note": melody.first_note + index, "pitch": melody.notes[index, 2].item()}
        | {"takes": counts.total(), **{outcome: counts[outcome] for outcome in OUTCOMES.values()}}
        | {"share_wrong": melody.share_wrong(index)}
        for item, melody in sorted(findings.notes.melodies.items())
        for index, counts in enumerate(melody.outcomes)
    ]


def comparison_rows(findings: Findings) -> list[Row]:
    return [row for comparison in findings.comparisons for row in _comparison_rows(comparison)]


def model_summary(findings: Findings) -> Row:
    """What model.json holds. Without a model, its values are None and `problem` says why."""
    model, sample, columns = findings.model, findings.sample, findings.table.columns
    coefficients, spreads = (model.coefficients, model.spreads) if model else ({}, {})
    return {
        "format_version": 1,
        "version": __version__,
        "judging": findings.judging,
        "measure": columns.measure,
        "columns": {"participant": columns.participant, "item": columns.item, "condition": columns.condition},
        "bounded": bool(sample.bounded),
        "trials": len(sample.scores),
        "participants": len(sample.people),
        "items": len(sample.melodies) if sample.melodies else None,
        "left_out": findings.selection.left_out,
        "problem": findings.why_no_model or None,
        "fixed": {name: each.estimate for name, each in coefficients.items()},
        "fixed_se": {name: each.se for name, each in coefficients.items()},
        "participant_sd": spreads.get(PARTICIPANT),
        "item_sd": spreads.get(MELODY),
        "residual_sd": model and model.trial_spread,
        "random_sd": spreads,
        "reliability": model and model.reliability,
        "trials_needed": {f"{wanted:g}": trials for wanted, trials in findings.trials_needed.items()},
        "groups": group_rows(sample),
        "comparisons": [row for row in comparison_rows(findings) if row["against"] is not None],
        "raters": _agreement(findings.agreement) if findings.agreement else None,
        "cautions": findings.cautions,
    }


def _agreement(found: RaterAgreement) -> Row:
    kinds = {"among_raters": found.among_raters, "with_score": found.with_score}
    figures = {whose: {name: icc._asdict() for name, icc in each.items()} for whose, each in kinds.items()}
    return {"raters": len(found.raters), "takes": len(found.scores), **figures}


def _rows(key: str, side: Factor, name: str, estimates: Estimates | None, scores: Floats) -> list[Row]:
    unknown = [(None, None)] * len(side)
    pairs = zip(estimates.values.tolist(), estimates.errors.tolist(), strict=True) if estimates else unknown
    return [
        {key: label, **_estimate(name, value, error), "trials": trials, "mean_score": mean}
        for label, (value, error), trials, mean in zip(
            side.levels, pairs, side.counts.tolist(), side.means(scores).tolist(), strict=True
        )
    ]


def _estimate(name: str, value: float | None, error: float | None) -> Row:
    low, high = (None, None) if value is None or error is None else (value - REACH * error, value + REACH * error)
    return {name: value, f"{name}_se": error, f"{name}_low": low, f"{name}_high": high}


def _melody_features(model: StudyModel | None) -> list[str]:
    return model.melody_features if model else []


def _feature_column(name: str) -> str:
    return f"feature_{name}"


def _written(notes: Notes | None) -> str | None:
    return as_inline(notes) if notes is not None and 0 < len(notes) <= LONGEST_WRITTEN else None


def _comparison_rows(comparison: Comparison) -> Iterator[Row]:
    def row(kind: str, level: str, value: Interval, **more: Any) -> Row:
        named = {"factor": comparison.factor, "kind": kind, "condition": None, "level": level, "against": None}
        named["held_at"] = comparison.held_at or None
        interval = {"estimate": value.estimate, "se": value.se, "df": value.df, "low": value.low, "high": value.high}
        return named | interval | dict.fromkeys(["p", "p_holm", "d", "d_low", "d_high"]) | more

    for condition, means in comparison.means.items():
        for level, mean in zip(comparison.levels, means, strict=True):
            yield row("mean", level, mean, condition=condition or None)
    for kind, differences in (("difference", comparison.differences), ("gain", comparison.gains)):
        for each in differences:
            size = {"d": each.effect_size.estimate, "d_low": each.effect_size.low, "d_high": each.effect_size.high}
            yield row(
                kind, each.level, each.value, against=each.against, p=each.value.p, p_holm=each.adjusted_p, **size
            )
