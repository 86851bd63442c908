"""Each person's takes of each melody, in the order in which they were sung."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from scoring.errors import InputError
from sungrecall.analysis.model.sample import IN_TIME, Factor
from sungrecall.analysis.table import Observation
from sungrecall.analysis.time_labels import places_in_time

Series = list[Observation]


def in_order_of_time(trials: list[Observation], order: Sequence[str]) -> list[Observation]:
    """By their times, or else their numbers. With neither, as they are."""
    if not all(trial.started for trial in trials) and any(trial.sequence is None for trial in trials):
        return trials
    moments = _moments(trials, _places(trials, order))
    return [trials[index] for index in sorted(range(len(trials)), key=moments.__getitem__)]


def progress(trials: list[Observation], order: Sequence[str], *, must_be_whole: bool) -> list[Series]:
    """A series whose order is not in the data is left out or, if the progress `must_be_whole`, refused."""
    series: dict[tuple[str, ...], Series] = defaultdict(list)
    for trial in trials:
        series[trial.participant, trial.item, trial.kind, trial.condition].append(trial)
    places, ordered = _places(trials, order), []
    for takes in series.values():
        by_moment = dict(zip(_moments(takes, places), takes, strict=True))
        if len(by_moment) == len(takes):
            ordered.append([by_moment[moment] for moment in sorted(by_moment)])
        elif must_be_whole:
            raise InputError(
                f"Nothing says in which order {takes[0].participant} sang the takes of {takes[0].item or 'a melody'}. "
                "Number them in a column `attempt`, give each its time in `started`, or list the sessions in --order."
            )
    return ordered


def _places(trials: list[Observation], order: Sequence[str]) -> dict[str, dict[str, float]]:
    """For visits and for attempts, the place of each label, if those are known."""
    places = {}
    for name in IN_TIME:
        labelled = list(filter(attrgetter(name), trials))
        labels, people = (Factor.of(map(attrgetter(each), labelled)) for each in (name, "participant"))
        found = places_in_time(labels, people, order) if len(labels) > 1 else None
        places[name] = dict(zip(labels.levels, found or (), strict=False))
    return places


def _moments(trials: list[Observation], places: dict[str, dict[str, float]]) -> list[tuple[float, ...]]:
    """Each trial's time, visit, attempt and number, as far as all of them have one. Attempts count within a visit."""
    times = [trial.started.timestamp() if trial.started else None for trial in trials]
    visits, attempts = ([places[name].get(getattr(trial, name)) for trial in trials] for name in ("visit", "attempt"))
    clocks: list[Sequence[float | None]] = [times, visits]
    if None not in times or None not in visits or len({trial.visit for trial in trials}) == 1:
        clocks += [attempts, [trial.sequence for trial in trials]]
    known = [clock for clock in clocks if None not in clock]
    return [tuple(clock[index] or 0 for clock in known) for index in range(len(trials))]
