"""Finding the trials in a long recording, and correcting what was found."""

import shutil
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from scoring.errors import InputError
from sungrecall.batch.split.cuts import Cut
from sungrecall.batch.split.labels import label_files, read_labels
from tests.sessions import RATE, SCRIPT, TUNES, command, session_samples, sound_of, write_session
from tests.studies import table

SPLIT = ("split", "p01.wav", "--targets", "targets", "--out", "out")
FOUND = [("1", "1", "down"), ("2", "1", "up"), ("3", "1", "Träume"), ("3", "2", "Träume")]
ANSWER_SECONDS = 3


@pytest.fixture
def starts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_session(tmp_path)


def rows(*columns):
    return [tuple(row[name] for name in columns) for row in table(Path("out/manifest.csv"))]


def edit(name, old, new):
    text = Path(name).read_text("utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new), "utf-8")


def test_trials_with_no_answer_two_answers_and_the_model_twice_are_found_and_scored(starts):
    original = Path("p01.wav").read_bytes()
    said = command(*SPLIT)
    assert rows("trial", "attempt", "melody") == FOUND
    assert "Targets not found: unused." in said and Path("p01.wav").read_bytes() == original
    answers = [start for start, part in zip(starts, SCRIPT, strict=True) if part.startswith("answer")]
    cuts = np.array([cut for cut in rows("start", "end") if cut[0]], float) - np.array(answers)[:, None]
    assert (cuts[:, 0] > -0.6).all() and (cuts[:, 0] <= 0).all() and (cuts[:, 1] >= ANSWER_SECONDS).all()
    command("batch", "out/manifest.csv", "--out", "scores", "--jobs", 1, "--reports")
    scored = table(Path("scores/trials.csv"))
    assert [round(float(row["correctness"])) for row in scored] == [1, 0, 1, 1]
    assert scored[1]["flags"] == "no_singing"


def test_a_recall_that_is_blank_where_nothing_is_cut_is_no_silence(starts):
    Path("lost.csv").write_text("target,recall\ntargets/up.csv,\n")
    assert "names no recall" in command("batch", "lost.csv", "--out", "scores", status=1)


def test_a_recorded_model_is_never_the_answer_and_singing_before_any_model_is_listed(starts):
    Path("stimuli").mkdir()
    for name in ("up", "down"):
        soundfile.write(f"stimuli/{name} by the teacher.wav", sound_of(f"answer {name}"), RATE)
    write_session(Path(), script=("answer unused", "answer up", "answer down", "answer unused"))
    said = command(*SPLIT, "--stimuli", "stimuli")
    assert [(melody, bool(start)) for melody, start in rows("melody", "start")] == [("up", False), ("down", True)]
    assert rows("stimulus")[0] == ("../stimuli/up by the teacher.wav",) and "Not placed: 0:0" in said


def test_a_hum_that_the_stimuli_share_with_the_session_does_not_make_an_answer_a_model(starts):
    def with_hum(samples):
        return samples + np.resize(np.random.default_rng(1).normal(0, 0.005, RATE // 50), len(samples))

    Path("stimuli").mkdir()
    for name in ("up", "down"):
        soundfile.write(f"stimuli/{name}.wav", with_hum(sound_of(f"answer {name}")), RATE)
    soundfile.write("p01.wav", with_hum(session_samples(("answer up", "answer unused"))[0]), RATE)
    command(*SPLIT, "--stimuli", "stimuli")
    assert [(melody, bool(start)) for melody, start in rows("melody", "start")] == [("up", True)]


@pytest.mark.parametrize("corrected", ["out/p01.txt", "out/p01.TextGrid"])
def test_a_correction_is_read_back_and_outlasts_later_runs(starts, corrected):
    command(*SPLIT)
    edit(corrected, "model: down", "MODEL:unused")
    assert f"corrected ones of {corrected}" in command(*SPLIT)
    command(*SPLIT)
    assert rows("trial", "attempt", "melody") == [("1", "1", "unused"), *FOUND[1:]]
    for each in ("out/p01.txt", "out/p01.TextGrid"):
        edit(each, "model: up", "model: down")
    with pytest.raises(InputError, match=r"Both .* were changed"):
        command(*SPLIT)


def test_a_folder_may_have_videos_and_one_bad_file_costs_no_other(starts):
    Path("sessions").mkdir()
    shutil.move("p01.wav", "sessions")
    Path("sessions/p03.wav").write_bytes(b"RIFF not sound")
    with av.open("sessions/p02.mp4", "w") as video:
        picture, sound = video.add_stream("mpeg4", rate=1), video.add_stream("aac", rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(session_samples(SCRIPT[:2])[0][None].astype("f4"), "fltp", "mono")
        frame.rate = RATE
        video.mux([*picture.encode(av.VideoFrame(640, 480, "yuv420p")), *picture.encode()])
        video.mux([*sound.encode(frame), *sound.encode()])
    assert "p03.wav" in command("split", "sessions", *SPLIT[2:], status=1)
    assert rows("participant", "melody")[3:] == [("p01", "Träume"), ("p02", "down")]


def test_silence_has_no_trials(starts):
    soundfile.write("p01.wav", np.zeros(RATE), RATE)
    assert "trials: 0" in command(*SPLIT, "--model", "sung")


@given(
    st.lists(
        st.tuples(st.sampled_from(["model", "answer", "unplaced"]), st.sampled_from(["a b", 'é"', "1"]), st.booleans()),
        min_size=1,
    )
)
def test_any_cuts_come_back_from_both_kinds_of_labels(tmp_path_factory, parts):
    cuts = [
        Cut(2 * place, 2 * place + 1.25, role, "" if role == "unplaced" else name, "Is it? Perhaps." * is_doubted)
        for place, (role, name, is_doubted) in enumerate(parts)
    ]
    for suffix, content in label_files(cuts, 2 * len(cuts) + 1).items():
        (path := tmp_path_factory.getbasetemp() / f"labels{suffix}").write_bytes(content)
        assert read_labels(path, ["a b", 'é"', "1"], 2 * len(cuts) + 1) == cuts


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff1,0\t2,5\tModel: UP\r\n\r\n3\t4\tanswer\r\n",
        "3\t4\tanswer up\n\\\t100\t2000\n1\t2.5\tmodel up\n",
        "Session 4\nstart;end;label\n0:01;0:02.5;model: up\n3;4;answer\n",
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    (tmp_path / "a.txt").write_text(text, "utf-8")
    assert read_labels(tmp_path / "a.txt", list(TUNES), 9) == [Cut(1, 2.5, "model", "up"), Cut(3, 4, "answer", "up")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1\t2\tmodel: dwon", "Did you mean `down`"),
        ("1\t2\tanswer", "does not say which target"),
        ("1\t1\tmodel: up", "no length"),
        ("1\t20\tmodel: up", "ends after the recording"),
        ("1\t4\tmodel: up\n3\t5\tanswer", "overlap"),
        ("NaN\t2\tmodel: up\n3\t4\tmodel: down", "line 1"),
        ("", "is empty"),
        ("1\t2\tcough", "not understood"),
        ("1\t2\tmodel: up\nx\t3\tanswer", "line 2"),
    ],
)
def test_a_label_that_could_cost_a_trial_is_refused(tmp_path, text, cause):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_labels(tmp_path / "a.txt", list(TUNES), 9)


def test_the_page_plays_moves_and_retargets_a_cut(starts, chromium_page):
    page, errors = chromium_page, []
    page.on("pageerror", errors.append)
    command(*SPLIT)
    before = rows("start", "end")
    page.goto(Path("out/p01.html").absolute().as_uri())
    assert "No answer was found" in page.locator("tbody tr").first.inner_text()
    page.keyboard.press("Space")
    page.wait_for_function(f"() => document.querySelector('audio').currentTime > {starts[2] + 0.2}")
    page.get_by_label("Target", exact=True).select_option("unused")
    page.get_by_role("button", name="It is right").click()
    page.get_by_role("button", name="answer").first.click()
    end, box = float(before[0][1]), page.locator("#near").bounding_box()
    a_second = box["width"] / (end + 7)
    page.mouse.move(box["x"] + end * a_second, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + (end - 1) * a_second, box["y"] + 50, steps=3)
    page.mouse.up()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save the labels").click()
    download.value.save_as("saved (1).txt")
    command(*SPLIT, "--labels", "saved (1).txt")
    assert rows("melody", "doubt")[1] == ("unused", "") and not errors
    assert float(rows("end")[0][0]) == pytest.approx(end - 1, abs=0.05)
