import json
import subprocess
import sys

import numpy as np
import pytest

import sungrecall


def run(*arguments):
    command = [sys.executable, "-m", "sungrecall", "score", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


@pytest.fixture
def recall(tmp_path):
    notes = sungrecall.melody("lick") + np.array([0.08, 0.08, 0])
    notes[2, 2] -= 1
    np.savetxt(tmp_path / "take.csv", notes, delimiter=",", header="onset,offset,pitch", comments="")
    return tmp_path / "take.csv"


def test_json_is_the_python_result(recall):
    done = run("lick", recall, "--json", "--profile", "vignette", "--matching", "first-match", "--onset-tolerance", 0.1)
    expected = sungrecall.score("lick", recall, "vignette", matching="first-match", onset_tolerance=0.1)
    assert (json.loads(done.stdout), done.stderr) == (expected.to_dict(), "")
    assert expected.onset_f == 6 / 7


def test_words_and_a_report(recall, tmp_path):
    done = run("lick", recall, "--report", tmp_path / "take.html")
    assert "Note 3 was a semitone flat." in done.stdout
    assert "Note 3 was a semitone flat." in (tmp_path / "take.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "options", [["--matching", "best"], ["--from-note", 0], ["--to-note", 8], ["--from-note", 5, "--to-note", 2]]
)
def test_a_mistake_is_one_message(recall, options):
    done = run("lick", recall, *options)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


@pytest.mark.parametrize(
    ("options", "keywords"),
    [(["--partial"], {"allow_partial": True}), (["--from-note", 2, "--to-note", 6], {"from_note": 2, "to_note": 6})],
)
def test_a_part_of_the_target_is_scored_as_in_python(recall, options, keywords):
    assert json.loads(run("lick", recall, "--json", *options).stdout) == (
        sungrecall.score("lick", recall, **keywords).to_dict()
    )


def test_without_the_flag_a_profile_s_own_allow_partial_stands(recall, tmp_path):
    (tmp_path / "lab.toml").write_text("allow_partial = true\n")
    printed = json.loads(run("lick", recall, "--json", "--profile", tmp_path / "lab.toml").stdout)
    assert printed["provenance"]["settings"]["allow_partial"] is True
