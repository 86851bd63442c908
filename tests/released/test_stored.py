"""What users stored with commit d8c716f opens, and means what it meant."""

import json
import shutil
import tomllib

import numpy as np
import pytest
import soundfile

import sungrecall
from tests.released.user import SAMPLES, command, events, fake_devices, kiosk, table

STUDY = SAMPLES / "study_v1/study.toml"
SUNG = np.array([[0.2002, 0.4973, 60], [0.5828, 0.8766, 64], [0.9638, 1.2577, 67]])
"""The notes that the release heard in take.flac."""


def toml(path):
    return tomllib.loads(path.read_text("utf-8"))


def holds(found, stored):
    """Whether everything in `stored` is in `found`, which may have more, and a later format."""
    if not isinstance(stored, dict):
        return found == stored
    return all(key in found and holds(found[key], stored[key]) for key in stored.keys() - {"format_version"})


def test_a_study_file_is_understood_as_it_was():
    released = {
        "1. consent": [],
        "2. briefing": ["instructions", "only in condition shown", "only in session 1"],
        "3. questions": [],
        "4. made": ["trials: 4", "notes: 3 to 4", "not transposed", "attempts: 3 or 2", "feedback: live or none"],
        "5. microphone_check": [],
        "6. range": [],
        "7. long_notes": ["trials: 4", "shuffled"],
        "8. practice": ["trials: 3", "notes: 2 to 7", "attempts: 1", "feedback: after"],
        "9. span": ["trials: 5", "notes: 2 to 3", "not transposed", "adaptive"],
        "10. sing_along": ["trials: 1", "notes: 3 to 5", "shuffled", "only in condition hidden", "only in session 2"],
    }
    lines = [line.strip() for line in command("kiosk", STUDY, "--check").splitlines()]
    for block, details in released.items():
        [line] = (line for line in lines if line.startswith(block))
        assert [detail for detail in details if detail not in line] == []


def test_a_study_file_gives_a_participant_the_same_steps(tmp_path):
    with kiosk(STUDY, tmp_path / "data") as visitor:
        welcome = visitor.json("GET", "/api/kiosk")
        visitor.token = visitor.json("POST", "/api/sessions", {})["token"]
        steps = [visitor.json("GET", "/api/step")]
        for answer in (True, True, "30", "1", ""):
            visitor.json("POST", "/api/step", {"key": steps[-1]["key"], "value": answer})
            steps.append(visitor.json("GET", "/api/step"))

    assert holds(welcome, {"title": "Pamięć melodii", "language": "pl-PL", "direction": "rtl"})
    assert holds(welcome, {"idle_seconds": 120, "participant_ids": "issued"})
    consent, briefing, age, choir, language, recall = steps
    assert holds(consent, {"title": "Zgoda", "texts": {"listen": "Słuchaj", "sing": "Śpiewaj"}})
    assert holds(briefing, {"text": "Listen.\n\nThen sing.", "texts": {"listen": "Uwaga"}})
    assert holds(age["question"], {"type": "number", "min": 18, "max": 99, "optional": False})
    assert holds(choir["question"], {"type": "choice", "choices": ["0", "1", "more"]})
    assert holds(language["question"], {"type": "text", "optional": True})
    assert holds(recall, {"trials": 4, "attempts": 3, "target": [[0, 0.36, 69], [0.4, 0.76, 67], [0.8, 1.52, 64]]})


def test_a_profile_keeps_every_setting():
    path = SAMPLES / "profile_v1/lab.toml"
    settings = toml(path)
    del settings["extends"]
    assert holds(sungrecall.load_profile(path).model_dump(), settings)

    late = SUNG + np.array([0.07, 0.07, 0])
    assert sungrecall.score(SUNG, late).onset_f == 0
    result = sungrecall.score(SUNG, late, path)
    assert (result.provenance["profile"], result.onset_f) == ("our lab", 1)  # its onset tolerance is 80 ms


@pytest.mark.parametrize("name", ["calibration_v1/teacher.toml", "export_v1/profile-1.toml"])
def test_a_stored_calibration_is_the_one_that_scores(name):
    stored = toml(SAMPLES / name)
    assert holds(sungrecall.load_profile(SAMPLES / name).model_dump(mode="json"), stored)
    result = sungrecall.score("lick", sungrecall.melody("lick"), SAMPLES / name)
    assert result.provenance["calibration"]["source"] == stored["calibration"]["source"]
    assert result.overall is not None


def test_the_json_beside_a_take_sets_its_key_clock_and_flags(tmp_path):
    stored = json.loads((SAMPLES / "take_v1/take.json").read_text("utf-8"))
    shutil.copy(SAMPLES / "take_v1/take.json", tmp_path)
    samples, rate = soundfile.read(SAMPLES / "transcribe_v1/take.flac")
    lead_in, latency = 2.4, 0.15
    soundfile.write(tmp_path / "take.wav", np.pad(samples, (round((lead_in + latency) * rate), 0)), rate)

    written_a_tone_higher = sungrecall.transpose(SUNG, 2)
    result = sungrecall.score(written_a_tone_higher, tmp_path / "take.wav")
    assert set(stored.pop("flags")) <= set(result.flags)
    assert holds(result.provenance["conditions"], stored)
    assert result.delay == pytest.approx(lead_in + latency)
    assert result.target == pytest.approx(SUNG)


def test_a_measured_round_trip_is_used_for_its_devices(tmp_path):
    with fake_devices(shutil.copytree(SAMPLES / "round_trips_v1", tmp_path / "home")):
        result = events("live", "bpm=200 C4", "--along", "--output", "Loudspeaker", "--time-limit", 0.1)[-1]
    assert holds(result["provenance"]["conditions"], {"latency": 0.1, "device": {"calibrated": "2026-12-26"}})
    assert "timing_unverified" not in result["flags"]


def test_an_export_is_scored_again_from_its_manifest(tmp_path):
    export = SAMPLES / "export_v1"
    command("batch", export / "manifest.csv", "--out", tmp_path, "--jobs", 1)
    same = ["participant", "condition", "take", "melody", "mode", "transpose", "target_notes", "error"]
    exported, rescored = table(export / "trials.csv"), table(tmp_path / "trials.csv")
    assert [row["participant"] for row in rescored] == ["P1", "P1", "Zoë"]
    for then, now in zip(exported, rescored, strict=True):
        assert {name: now[name] for name in same} == {name: then[name] for name in same}
        made_then, made_now = json.loads(then["provenance"]), json.loads(now["provenance"])
        for name in ("audio_sha256", "target_sha256", "settings", "conditions"):
            assert holds(made_now[name], made_then[name]), name
    assert "no_signal" in rescored[2]["flags"]
    assert "Stored" in command("kiosk", export / "study-1.toml", "--check")


def test_a_batch_folder_takes_another_run_and_keeps_its_rows(tmp_path):
    study = shutil.copytree(SAMPLES / "batch_v1", tmp_path / "study")
    command("batch", study / "manifest.csv", "--out", study / "out", "--jobs", 1)
    then, now = table(SAMPLES / "batch_v1/out/trials.csv"), table(study / "out/trials.csv")
    assert [(row["participant"], row["error"]) for row in now] == [("p01", ""), ("p02", "")]
    for measure in ("onset_f", "offset_f", "accuracy", "f1", "opti3", "pmi"):  # of the row whose notes were given
        assert float(now[1][measure]) == pytest.approx(float(then[1][measure]))


@pytest.mark.parametrize(
    "name", ["batch_v1/out/tracks/00001-take.f0.csv", "transcribe_v1/out/take.f0.csv"], ids=["batch", "transcribe"]
)
def test_a_written_pitch_track_is_read_back(name):
    rows = np.array([[float(row["time"]), float(row["hz"])] for row in table(SAMPLES / name)])
    contour = sungrecall.transcribe(SAMPLES / name).contour
    assert np.column_stack([contour.time, contour.hz]) == pytest.approx(rows)


@pytest.mark.parametrize(
    ("name", "columns"), [("take.csv", None), ("take.mid", None), ("take.txt", None), ("take.tony.csv", "tony")]
)
def test_written_notes_are_read_back(name, columns):
    assert sungrecall.melody(SAMPLES / "transcribe_v1/out" / name, columns=columns) == pytest.approx(SUNG, abs=0.002)


def test_a_take_that_was_saved_with_its_target_needs_no_manifest(tmp_path):
    shutil.copy(SAMPLES / "lesson_v1/take.json", tmp_path)
    shutil.copy(SAMPLES / "transcribe_v1/take.flac", tmp_path)
    command("batch", tmp_path, "--out", tmp_path / "out", "--jobs", "1")
    [row] = table(tmp_path / "out/trials.csv")
    assert holds(row, {"participant": "Ada", "melody": "bpm=160 C4 E4 G4", "target_range": "7.0", "session": "1"})


def test_the_items_of_an_analysis_serve_as_a_bank(tmp_path):
    shutil.copy(SAMPLES / "bank_v1/items.csv", tmp_path)
    block = 'type = "adaptive_test"\nbank = "items.csv"\ntrials = 8'
    (tmp_path / "study.toml").write_text(f'title = "Test"\n[[blocks]]\n{block}')
    assert "melodies in the bank: 8" in command("kiosk", tmp_path / "study.toml", "--check")
