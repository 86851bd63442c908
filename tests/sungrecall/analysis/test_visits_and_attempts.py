"""How visits and attempts are put in order, and compared."""

import numpy as np
import pytest

from sungrecall import InputError, analyse
from tests.sungrecall.analysis.trials import ROWS, changed, crossed, number


def test_attempts_are_in_numerical_order_and_the_last_few_are_pooled():
    rows = [
        row | {"attempt": attempt, "correctness": 0.6 * row["correctness"] + 0.02 * attempt}
        for attempt in (10, 2, 1, 11)
        for row in crossed(seed=attempt)
        if attempt < 11 or row["participant"] == "p0"
    ]
    differences = analyse(rows).model["comparisons"]
    assert [(row["level"], row["against"]) for row in differences] == [("2", "1"), ("10+", "1")]
    assert [row["estimate"] for row in differences] == pytest.approx([0.02, 0.18], abs=0.01)


def visits(labels, gains=(0, 0.1, 0.2)):
    """`labels` gives a person's labels, with None for a visit that they missed."""
    return [
        row | {"session": label, "correctness": 0.7 * row["correctness"] + gains[visit]}
        for person in range(8)
        for visit, label in enumerate(labels(person))
        for row in crossed(seed=visit)
        if label is not None and number(row) == person
    ]


@pytest.mark.parametrize(
    ("labels", "levels"),
    [
        (lambda person: ["pre" if person else None, "post", "Follow-up"], ["post", "Follow-up"]),
        (lambda person: ["baseline", "6M", "1 year" if person else None], ["6M", "1 year"]),
        (lambda person: ["T2", "T9", "T10"], ["T9", "T10"]),
        (lambda person: ["20/01/2025", "14/03/2025", "02/05/2025"], ["14/03/2025", "02/05/2025"]),
        (lambda person: ["12/30/24", "1/4/25", "2/1/25"], ["1/4/25", "2/1/25"]),
        (lambda person: ["03.01.2025", "02.02.2025", "01.03.2025"], ["02.02.2025", "01.03.2025"]),
        (lambda person: ["9 Dec 2024", "1 Feb 2025", "3 Apr 2025"], ["1 Feb 2025", "3 Apr 2025"]),
        (lambda person: ["2026-03-01" if person else None, "2026-04-01", "2026-05-01"], ["2026-04-01", "2026-05-01"]),
        (lambda person: [20260301, 20260302, 20260303], ["20260302", "20260303"]),
        (lambda person: [f"2026-03-{10 + person % 3 + 2 * visit}" for visit in range(3)], ["2", "3"]),
        (lambda person: [f"p{person}_s{visit}" for visit in (8, 9, 10)], ["2", "3"]),
        (lambda person: [1, 2 if person else 1.5, 3], ["1.5 to 2", "3"]),
    ],
)
def test_visits_are_put_in_order_however_they_are_named(labels, levels):
    analysis = analyse(visits(labels)[::-1])
    assert [row["level"] for row in analysis.model["comparisons"]] == levels
    assert [row["estimate"] for row in analysis.model["comparisons"]] == pytest.approx([0.1, 0.2], abs=0.015)
    assert "participant:visit" in analysis.model["random_sd"]


@pytest.mark.parametrize("labels", [["spring", "summer", "autumn"], ["03/01/2025", "02/02/2025", "01/03/2025"]])
def test_an_order_that_is_not_in_the_data_is_asked_for(labels):
    rows = visits(lambda _: labels)[::-1]
    with pytest.raises(InputError, match=r"Nothing says in which order the visits .* --order"):
        analyse(rows)
    with pytest.raises(InputError, match=f"--order leaves out {labels[2]}"):
        analyse(rows, order=labels[:2])
    timed = changed(rows, started=lambda row: f"2026-03-0{1 + labels.index(row['session'])}")
    for analysis in (analyse(rows, order=",".join(labels)), analyse(timed)):
        assert [row["estimate"] for row in analysis.model["comparisons"]] == pytest.approx([0.1, 0.2], abs=0.015)


@pytest.mark.parametrize("more", [{}, {"started": "2026-03-01"}])
def test_a_pupils_progress_follows_her_attempts_and_is_not_guessed(more):
    rows = [{"participant": "Ada", "melody": "aria", "attempt": n, "correctness": n / 20, **more} for n in (10, 1, 2)]
    assert "0.05 → 0.50" in analyse(rows).html()
    with pytest.raises(InputError, match="Nothing says in which order Ada sang the takes of aria"):
        analyse(changed(rows, attempt=lambda row: 1))


def test_no_mean_is_given_for_attempts_that_a_visit_never_had():
    steps = [(1, 1, 0), (1, 2, 0.2), (1, 3, 0.3), (2, 1, 0.15)]
    rows = [
        row | {"session": visit, "attempt": attempt, "correctness": 0.7 * row["correctness"] + gain}
        for seed, (visit, attempt, gain) in enumerate(steps)
        for row in crossed(seed=seed)
    ]
    analysis = analyse(rows)
    means = {(row["factor"], row["level"]): row for row in analysis.comparisons if row["kind"] == "mean"}
    for name, visit, attempt in ((("visit", "2"), 2, 1), (("attempt", "3"), 1, 3)):
        seen = np.mean([row["correctness"] for row in rows if (row["session"], row["attempt"]) == (visit, attempt)])
        assert means[name]["estimate"] == pytest.approx(seen)
    assert means["visit", "2"]["held_at"] == "attempt 1" and "Visits were compared at attempt 1." in analysis.html()
    first = np.mean([row["correctness"] for row in rows[:48]])
    assert analysis.items[0]["ability_mean"] + analysis.items[0]["first_attempt_shift"] == pytest.approx(first)


def test_a_level_that_is_all_at_the_ceiling_gets_no_number():
    analysis = analyse(
        [row | {"correctness": min(1, row["correctness"])} for row in visits(lambda _: "123", (0, 0.1, 1))]
    )
    assert [row["level"] for row in analysis.model["comparisons"]] == ["2"]
    assert analysis.model["cautions"][0] == "Every score of visit 3 is 1, so it can't be modelled."
    assert sum(analysis.model["left_out"].values()) == 48


def test_a_pupil_with_her_own_melodies_still_has_her_progress_shown():
    own = [
        {"participant": "solo", "melody": "aria", "correctness": score, "trial": round(4 * score)}
        for score in (0.75, 0.25)
    ]
    analysis = analyse([{"started": "2026-03-01T10:00", "trial": 1} | row for row in ROWS + own])
    assert len(analysis.abilities) == 8 and "0.25 → 0.75" in analysis.html()
