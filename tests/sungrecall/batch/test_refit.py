import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from scoring.judging.jury_fitting import Graded, agreement, held_out_scores
from sungrecall import InputError, load_profile, score
from sungrecall.batch.refit import GradedTake
from sungrecall.cli.options import with_option_groups
from sungrecall.cli.refit import refit
from tests.scoring.melodies import PITCHES, SECONDS, TUNE, line, with_wrong

app = typer.Typer()
app.command()(with_option_groups(refit))


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def manifest(tmp_path):
    """Graded by a teacher who fails one wrong note and does not care about rhythm."""
    random, rows = np.random.default_rng(0), ["Target;Recall;Teacher"]
    for number in range(48):
        target = line(np.roll(PITCHES, number % 3), SECONDS)
        recall = line(target[:, 2] + random.normal(0, 0.05, 12), SECONDS * random.uniform(0.6, 1.5, 12))
        for name, notes in (("target", target), ("recall", with_wrong(recall, number % 12, 2 * (number % 2)))):
            np.savetxt(tmp_path / f"{name}{number}.csv", notes, delimiter=",")
        rows.append(f"target{number}.csv;recall{number}.csv;{'FAIL' if number % 2 else 'Pass'}")
    (tmp_path / "graded.csv").write_text("\n".join([*rows, "target0.csv;ungraded.csv;"]))
    return tmp_path / "graded.csv"


def test_a_refit_learns_the_teachers_standards(manifest, tmp_path):
    out = tmp_path / "teacher.toml"
    output = run(manifest, "--out", out, "--verdict", "teacher").output
    assert "AUC 1.000" in output
    assert "Left out 1 rows" in output
    uneven = line(PITCHES, SECONDS * np.tile([0.65, 1.4], 6))
    assert [score(TUNE, uneven, profile).passed for profile in ("standard", out)] == [False, True]
    assert score(TUNE, with_wrong(TUNE, 4, 2), out).overall < 0.2
    assert min(load_profile(out).calibration.notes.weights.values()) > 0
    assert score(TUNE, TUNE, out).provenance["calibration"]["source"] == "graded.csv"

    first = out.read_text()
    run(manifest, "--out", out, "--verdict", "teacher")
    assert out.read_text() == first


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Teacher", "Mark", "no column 'teacher'"),
        ("recall1.csv;FAIL", "recall1.csv;B+", "Row 2: the Teacher 'B"),
        ("recall3.csv", "lost.csv", "Row 4: .*does not exist"),
        ("FAIL", "pass", "at least 10 passes and 10 fails"),
    ],
)
def test_a_bad_manifest_writes_nothing(manifest, tmp_path, old, new, message):
    manifest.write_text(manifest.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        run(manifest, "--out", tmp_path / "out.toml", "--verdict", "teacher")
    assert not (tmp_path / "out.toml").exists()


def test_a_users_own_settings_are_not_written_over(manifest, tmp_path):
    (tmp_path / "lab.toml").write_text("pass_threshold = 0.7")
    with pytest.raises(InputError, match="would be lost"):
        run(manifest, "--out", tmp_path / "lab.toml", "--verdict", "teacher")


def test_a_held_out_melody_never_informs_its_own_score():
    results = [score(TUNE, with_wrong(TUNE, index, index % 2 * 2)) for index in range(12)]
    mistakes = [GradedTake(result, True, None).graded().mistakes for result in results]

    def scores(flipped):
        takes = [Graded(mistakes[i], (i % 2 == 0) != (i < 4 and flipped), None, i // 4) for i in range(12)]
        return held_out_scores(takes, takes)

    assert np.array_equal(scores(False)[:4], scores(True)[:4])
    assert not np.allclose(scores(False)[4:], scores(True)[4:])


def test_agreement_by_hand():
    takes = [Graded({}, passed, grade, 0) for passed, grade in ((False, 1), (False, 3), (True, 2), (True, 4))]
    found = agreement(np.array([0.1, 0.7, 0.6, 0.9]), takes)
    assert (found.auc, found.balanced_accuracy, found.spearman) == pytest.approx((0.75, 0.75, 1))
