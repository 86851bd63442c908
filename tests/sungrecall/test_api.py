import csv
import hashlib
import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

import sungrecall
from realtime.synth.singer import sing
from scoring.notes import midi_to_hz
from sungrecall import InputError, Transcription, score
from sungrecall.cli.main import app
from sungrecall.trial.flags import explain, technical_faults
from sungrecall.trial.judge import judge
from sungrecall.trial.saved import as_json
from sungrecall.trial.trial import Trial
from tests.scoring.melodies import TUNE, sung, with_wrong, without
from tests.sungrecall.formats.recordings.encoding import CASES, encode

STANDARD = sungrecall.load_profile()


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    """A perfect sing-along, a fourth down, after a count-in of 1 s and through a device with a delay of 0.3 s."""
    path = tmp_path_factory.mktemp("take") / "take.wav"
    soundfile.write(path, sing(sung(TUNE, 1.3, shift=-5)), 16000)
    saved = Trial(mode="along", transpose=-5, latency=0.3, lead_in=1)
    path.with_suffix(".json").write_text(as_json(saved))
    return path


def test_a_saved_take_is_scored_under_its_conditions(take):
    result = score(TUNE, take)
    assert (result.onset_f, result.correct_notes, result.passed, result.flags) == (1, 12, True, [])
    assert result.notes[0]["onset"] == pytest.approx(1.3, abs=0.05)
    assert np.allclose(result.placed_target, sung(TUNE, 1.3, shift=-5))
    provenance = result.provenance
    assert provenance["audio_sha256"] == hashlib.sha256(take.read_bytes()).hexdigest()
    assert (provenance["profile"], provenance["version"]) == ("standard", sungrecall.__version__)
    assert (provenance["tracker"], provenance["conditions"]["latency"]) == ("sungrecall", 0.3)


def test_overrides_beat_the_saved_conditions(take):
    assert score(TUNE, take, latency=0).mistimed_notes == 12
    assert score(TUNE, take, transpose=0).wrong_notes == 12
    assert score(TUNE, take, transpose=0, mode="recall").transposition == -5


def test_a_stretch_of_a_sing_along_keeps_the_true_clock(take):
    result = score(TUNE, take, start=0.7, end=3.25)
    assert (result.onset_precision, result.missed) == (1, list(range(5, 12)))


def test_samples_give_the_same_notes_as_their_file(take):
    from_file = np.asarray(sungrecall.transcribe(take))
    assert from_file.shape == (12, 3)
    for dtype in ("float64", "int16"):
        assert np.allclose(sungrecall.transcribe(*soundfile.read(take, dtype=dtype)), from_file, atol=1e-3)


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [
        (np.zeros(800), None, "rate"),
        (np.zeros((2, 800)), 8000, "frames, channels"),
        (np.full(800, np.nan), 8000, "NaN"),
        ([0] * 800, 8000, "scale"),
        ("take.wav", 8000, "own rate"),
    ],
)
def test_bad_samples(samples, rate, message):
    with pytest.raises(InputError, match=message):
        sungrecall.transcribe(samples, rate)


def test_a_trial_is_cut_from_notes_or_a_pitch_track(tmp_path):
    session = np.vstack([sung(TUNE[::2], 1), sung(TUNE, 10.5), sung(TUNE[:3], 20)])
    time = np.arange(0, 22, 0.01)
    index = np.searchsorted(session[:, 0], time, "right") - 1
    hz = midi_to_hz(session[index, 2]) * ((index >= 0) & (time < session[index, 1] - 0.04))
    np.savetxt(tmp_path / "f0.csv", np.column_stack([time, hz]), "%.3f", ",", header="time,hz", comments="")
    for recall in (session, tmp_path / "f0.csv"):
        result = score(TUNE, recall, start=10, end=17)
        assert (result.correct_notes, result.sung_notes, result.provenance["start"]) == (12, 12, 10)
        assert result.start_offset == pytest.approx(0.5, abs=0.03)
        with pytest.raises(InputError, match="nothing lies after"):
            score(TUNE, recall, start=30)


def test_notes_may_come_in_any_order():
    recall = with_wrong(TUNE, 3, 1)
    assert score(TUNE[::-1], recall[::-1]).to_dict() == score(TUNE, recall).to_dict()


@pytest.mark.parametrize(
    ("recall", "options", "message"),
    [
        ([[0, 1]], {}, "shape"),
        ([[0, 1, 60], [1, 2]], {}, "three numbers"),
        ([[0, 1, 60], [np.nan, 2, 62]], {}, "Note 2 of the recall has a missing"),
        ([[0, 1, 440]], {}, "Hz"),
        ([[2, 0.5, 60]], {}, "ends before it starts"),
        ("absent.wav", {}, "does not exist"),
        (TUNE, {"mode": "duet"}, "mode"),
        (TUNE, {"latency": 120}, "latency"),
        (TUNE, {"mode": "long_note"}, "one note"),
        (TUNE, {"onset_tolerence": 0.1}, "Did you mean `onset_tolerance`"),
    ],
)
def test_bad_input_names_its_cause(recall, options, message):
    with pytest.raises(InputError, match=message):
        score(TUNE, recall, **options)


@pytest.mark.parametrize("flag", ["no_signal", "speaker_leak"])
def test_some_faults_leave_no_score(flag):
    found = judge(Trial(target=TUNE, flags=(flag,)), Transcription(TUNE)).to_dict()
    assert {name: value for name, value in found.items() if value not in (None, [])}.keys() == {"flags", "provenance"}


@pytest.mark.parametrize(("flag", "flags"), [("aborted", ["aborted"]), ("dropout", ["dropout", "timing_unreliable"])])
def test_nobody_fails_on_a_take_that_was_partly_lost(flag, flags):
    cut, whole = (judge(Trial(target=TUNE, flags=(flag,)), Transcription(notes)) for notes in (TUNE[:4], TUNE))
    assert (cut.flags, cut.passed, whole.passed) == (flags, None, True)


def test_an_uncalibrated_sing_along_is_unverified():
    assert score(TUNE, TUNE, mode="along").flags == ["timing_unverified"]


def test_a_file_with_an_unknown_delay_is_flagged_by_every_command(tmp_path):
    path = CASES / "no-xing-16k.mp3"
    assert sungrecall.transcribe(path, any_sound=True).flags == ("encoder_delay_unknown",)  # it is a beep
    flags = score("A4", path).flags
    assert flags[0] == "encoder_delay_unknown"
    assert "timing_unverified" not in flags and not technical_faults(flags)

    said = CliRunner().invoke(app, ["transcribe", str(path), "--out", str(tmp_path / "notes")]).output
    assert explain("encoder_delay_unknown") in said
    (tmp_path / "study.csv").write_text(f"target,recall\nA4,{path}\n", encoding="utf-8")
    CliRunner().invoke(app, ["batch", str(tmp_path / "study.csv"), "--out", str(tmp_path / "out"), "--jobs", "1"])
    [row] = csv.DictReader((tmp_path / "out/trials.csv").read_text("utf-8-sig").splitlines())
    assert "encoder_delay_unknown" in row["flags"]


def test_a_sing_along_is_not_late_for_its_encoder_s_delay(tmp_path):
    target = np.array([[0.5, 0.9, 60], [1.0, 1.4, 64], [1.5, 1.9, 62], [2.0, 2.4, 67]])
    path = encode(tmp_path / "take.aac", sing(target, rate=8000), 8000, "adts", "aac")
    result = score(target, path, mode="along", latency=0, timing_tolerance=0.08)
    assert result.notes[0]["onset"] == pytest.approx(0.5 + 1024 / 8000, abs=0.03)
    assert [note["verdict"] for note in result.notes] == ["hit"] * 4
    assert result.flags[:2] == ["encoder_delay_unknown", "timing_unverified"]


@pytest.mark.parametrize("name", ["take.qta", "take", "take.dat"])
def test_conditions_are_read_beside_a_recording_of_any_name(tmp_path, name):
    (tmp_path / "take.json").write_text('{"transpose": 3}')
    result = score("A3 B3 C#4 D4 E4", shutil.copy(CASES / "p02.qta", tmp_path / name))
    assert (result.trial.transpose, result.transposition, result.correct_notes) == (3, 0, 5)


@pytest.mark.parametrize("name", ["take.csv", "take.notes", "take"])
def test_conditions_do_not_apply_to_the_notes_beside_them(tmp_path, name):
    (tmp_path / "take.json").write_text('{"transpose": 3}')
    np.savetxt(tmp_path / name, TUNE, delimiter=",")
    assert score(TUNE, tmp_path / name).trial.conditions == Trial().conditions


def test_a_flag_from_a_later_version_is_kept():
    assert (
        "flagged 'gremlins'"
        in sungrecall.Result.of(judge(Trial(target=TUNE, flags=("gremlins",)), Transcription(TUNE))).summary()
    )


@pytest.mark.parametrize("recall", [[], TUNE[:1], without(TUNE, 3)])
def test_a_result_is_plain_json_and_pickles(recall):
    result = score(TUNE, recall)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == pickle.loads(pickle.dumps(result)).to_dict()


def test_every_public_name_exists_and_importing_is_light():
    assert all(callable(getattr(sungrecall, name)) for name in sungrecall.__all__)
    code = "import sungrecall, sys; assert 'numpy' not in sys.modules"
    code += (
        "; sungrecall.score('lick', sungrecall.melody('lick')); assert not {'scipy', 'onnxruntime'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
