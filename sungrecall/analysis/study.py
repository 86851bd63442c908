"""An analysis from end to end: choose the trials, fit the model, and sum up the notes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scoring.errors import InputError
from sungrecall.analysis import cautions
from sungrecall.analysis.columns import Choices
from sungrecall.analysis.kiosk_tables import adaptive_tests_beside
from sungrecall.analysis.model.comparisons import Comparison, compare
from sungrecall.analysis.model.enough import FEWEST_PEOPLE, check_enough, check_size
from sungrecall.analysis.model.mixed_model import CannotModel
from sungrecall.analysis.model.sample import Sample
from sungrecall.analysis.model.study_model import StudyModel, fit_study
from sungrecall.analysis.new_melodies import NewMelody, read_new_melodies
from sungrecall.analysis.notes import NoteSummary, summarise_notes
from sungrecall.analysis.progress import Series, progress
from sungrecall.analysis.raters import RaterAgreement, rater_agreement
from sungrecall.analysis.selection import Selection, as_sample, select, without_stuck_levels
from sungrecall.analysis.table import Observation, Table
from sungrecall.trial.versions import differences

USUAL_RELIABILITIES = (0.7, 0.8, 0.9)


@dataclass(frozen=True, eq=False)
class Findings:
    table: Table
    choices: Choices
    selection: Selection
    sample: Sample
    model: StudyModel | None
    why_no_model: str
    comparisons: list[Comparison]
    progress: list[Series]
    notes: NoteSummary
    new_melodies: list[NewMelody]
    adaptive_tests: list[dict[str, Any]]
    agreement: RaterAgreement | None
    cautions: list[str]

    @property
    def measure(self) -> str:
        return self.table.columns.measure

    @property
    def judging(self) -> str | None:
        """None for another program's scores."""
        return next((trial.scoring.scorer.judging for trial in self.selection.kept if trial.scoring), None)

    @property
    def trials_needed(self) -> dict[float, int | None]:
        wanted = {*USUAL_RELIABILITIES, self.choices.reliability or USUAL_RELIABILITIES[0]}
        return {each: self.model.trials_for(each) for each in sorted(wanted)} if self.model else {}


def analyse_table(table: Table, choices: Choices, predict: Path | None = None) -> Findings:
    """Too little for a model is an error, unless the takes have an order, and so there is still progress to show."""
    if choices.reliability is not None and not 0 < choices.reliability < 1:
        raise InputError(f"A reliability lies between 0 and 1, as 0.85 does, and {choices.reliability:g} does not.")
    selection = select(table, choices)
    _check_one_scale(table.name, [*selection.kept, *selection.sung])
    sample, _ = as_sample(table, selection.kept, choices)
    check_size(sample)
    model, why_no_model, found = None, "", []
    try:
        check_enough(sample)
        modelled = without_stuck_levels(selection, sample)
        narrowed, about_sample = as_sample(table, modelled.kept, choices)
        model = fit_study(narrowed)
        selection, sample, found = modelled, narrowed, [*about_sample, *cautions.about_model(model)]
    except CannotModel as error:
        if (
            choices.features
            or predict
            or not (_shows_progress(selection.kept) or _is_from_a_data_folder(selection.kept))
        ):
            raise
        why_no_model = str(error)
    return Findings(
        table=table,
        choices=choices,
        selection=selection,
        sample=sample,
        model=model,
        why_no_model=why_no_model,
        comparisons=compare(model) if model else [],
        progress=progress(selection.sung, choices.order, must_be_whole=model is None),
        notes=summarise_notes(table.path, selection.kept),
        new_melodies=_new_melodies(predict, model) if predict and model else [],
        adaptive_tests=adaptive_tests_beside(table.path, {trial.participant for trial in table.trials}),
        agreement=rater_agreement(table),
        cautions=[*table.cautions, *selection.cautions, *cautions.about_trials(selection.kept), *found],
    )


def _shows_progress(trials: list[Observation]) -> bool:
    """A few pupils' repeated takes need no times, if their attempts or sessions are named."""
    is_lessons = len({trial.participant for trial in trials}) < FEWEST_PEOPLE
    has_repeats = len({(trial.participant, trial.item) for trial in trials}) < len(trials)
    are_named = all(trial.attempt or trial.visit for trial in trials)
    return all(trial.started for trial in trials) or (is_lessons and has_repeats and are_named)


def _is_from_a_data_folder(trials: list[Observation]) -> bool:
    """Its page has the means, the exclusions and the raters to show, from the first session that is imported."""
    return all(trial.take and trial.scoring for trial in trials)


def _check_one_scale(table: str, trials: list[Observation]) -> None:
    if mixture := differences({trial.scoring.scorer for trial in trials if trial.scoring}):
        raise InputError(
            f"{table} was scored by {mixture}, and such scores can't be pooled. Run `sungrecall rescore` on each data "
            "folder and export it again, or run `sungrecall batch` again on all the recordings."
        )


def check_can_predict(model: StudyModel | None) -> StudyModel:
    if not model or not model.melody_features:
        raise InputError(
            "Predicting a melody's difficulty needs a column that names the melodies, and features that each melody "
            "has one value of, as in --features target_notes,target_mean_interval."
        )
    return model


def _new_melodies(path: Path, model: StudyModel) -> list[NewMelody]:
    """Those that were sung in the study keep the estimate that they have."""
    melodies = read_new_melodies(path, check_can_predict(model).melody_features)
    sung = {name for item in model.sample.sides["melody"].levels for name in (item, Path(item).name)}
    return [melody for melody in melodies if melody.name not in sung and Path(melody.name).stem not in sung]
