"""The picture, the verdicts and the caption agree."""

import csv
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sungrecall
from sungrecall.report.page import report_html
from tests.scoring.melodies import TUNE, melodies, sung, tracked

PIXEL = 0.15
"""Positions are rounded to a tenth."""


def assert_drawn_as_judged(result):
    """At each width, a sung note starts as far from its target's box as its verdict says."""
    page = report_html(result)
    judged = {note["target_index"] + 1: note for note in result.target_verdicts if note["verdict"] != "missed"}
    found = []
    for line in map(ElementTree.fromstring, re.findall(r"<svg [^>]*data-scale.*?</svg>", page, re.DOTALL)):
        for item in line.iterfind("g[@data-sung][@data-number]"):
            number = int(item.get("data-number"))
            box = line.find(f"g[@class='target'][@data-number='{number}']/rect")
            pixels = float(item.findall("rect")[-1].get("x")) - float(box.get("x"))
            assert pixels == pytest.approx(
                judged[number]["timing_ms"] / 1000 * float(line.get("data-scale")), abs=PIXEL
            )
            found.append(number)
    assert sorted(found) == sorted([*judged] * 2)
    return page


@settings(max_examples=20)
@given(melodies(4, 12), st.integers(0, 2**16), st.sampled_from(["recall", "along"]))
def test_each_target_note_is_drawn_where_it_was_judged(target, seed, mode):
    random = np.random.default_rng(seed)
    pauses = np.cumsum(random.choice([0, 0.3, 2], len(target), p=[0.8, 0.1, 0.1]))
    recall = sung(target, random.uniform(0, 1), random.uniform(0.8, 1.3))
    recall[:, :2] += (pauses + random.normal(0, 0.03, len(target)))[:, None]
    result = sungrecall.score(target, np.delete(recall, random.integers(len(target)), axis=0), mode=mode)
    assert_drawn_as_judged(result)
    assert (np.diff(result.placed_target[:, :2]) > 0).all()


def test_so_are_those_of_real_recalls(shared):
    folder, mistimed = shared / "data/mast", 0
    with (folder / "manifest.csv").open() as manifest:
        for row in list(csv.DictReader(manifest))[::70]:
            result = sungrecall.score(folder / row["target"], folder / row["recall"])
            assert_drawn_as_judged(result)
            mistimed += result.mistimed_notes
    assert mistimed >= 5


def test_the_plot_shows_a_hesitation_once_and_no_opening_silence():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    recall = sung(TUNE, 30)
    recall[6:, :2] += 2
    ax = sungrecall.score(TUNE, recall).plot(figure.subplots())
    [boxes] = [bars for bars in ax.containers if bars.get_label() == "target"]
    np.testing.assert_allclose(recall[:, 0] - [box.get_x() for box in boxes], 2 * (np.arange(12) == 6), atol=1e-6)
    assert 29 < ax.get_xlim()[0] < 30


def test_a_sing_along_s_caption_states_the_rule_that_was_applied():
    late = tracked(sung(TUNE, 0.25))
    uncalibrated, calibrated = (sungrecall.score(TUNE, late, mode="along", latency=delay) for delay in (None, 0))
    assert (uncalibrated.mistimed_notes, calibrated.mistimed_notes > 6) == (0, True)
    assert "is drawn 250 ms later than it was played" in assert_drawn_as_judged(uncalibrated)
    assert "is drawn when it was played" in assert_drawn_as_judged(calibrated)
