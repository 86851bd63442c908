"""Each format that the release f94eca2 stored opens whole."""

import json
import shutil
import tomllib

import pytest

import sungrecall
from tests.released.test_stored import holds
from tests.released.user import PASSCODE, SAMPLES, command, events, fake_devices, kiosk, table

STORED = SAMPLES / "stored_f94eca2"
POOLED_ANEW = {("participants.csv", "note_precision")}
"""It is not stored, and now leaves out the key that a singer chose."""
SIX_NOTES = "bpm=200 C4 E4 G4 A4 F4 D4"


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


def assert_keeps(then, now, columns=None):
    """Every row of the table `then` is in `now`, in order, which may have more columns."""
    before, after = table(then), table(now)
    names = columns or [name for name in (before[0] if before else []) if (then.name, name) not in POOLED_ANEW]
    assert [[row[name] for name in names] for row in after] == [[row[name] for name in names] for row in before]


def test_the_data_folder_exports_every_table_and_recording_as_it_did(stored):
    command("export", stored / "data", "--out", stored / "again")
    tables = [path for path in (stored / "export").rglob("*.csv") if path.name != "dictionary.csv"]
    assert len(tables) > 15
    for path in tables:
        assert_keeps(path, stored / "again" / path.relative_to(stored / "export"))
    for path in [*stored.glob("export/audio/*.wav"), *stored.glob("export/stimuli/*"), stored / "export/study-1.toml"]:
        assert (stored / "again" / path.relative_to(stored / "export")).read_bytes() == path.read_bytes()


def test_the_study_file_runs_in_its_data_folder_with_its_table_profile_and_bank(stored):
    outline = command("kiosk", stored / "study/study.toml", "--check")
    for detail in ("hearings: 2", "delay: 1.5", "distractor: noise", "must_match: key", "melodies in the bank: 4"):
        assert detail in outline
    with kiosk(stored / "study/study.toml", stored / "data") as visitor:
        visitor.token = visitor.json("POST", "/api/experimenter/door", {"passcode": PASSCODE})["token"]
        restored, corrected = (visitor.json("GET", f"/api/experimenter/takes/{take}") for take in (1, 2))
    assert [version["change"] for version in restored["versions"]] == ["heard", "delete", "restore"]
    assert (corrected["version"], corrected["checked"], corrected["result"]["correctness"]) == (1, True, 1)


def test_the_export_is_scored_again_from_its_manifest(stored):
    command("batch", stored / "export/manifest.csv", "--out", stored / "again", "--jobs", 1)
    same = ["participant", "take", "stimulus", "hearings", "delay", "distractor", "must_match", "error", "target_notes"]
    assert_keeps(stored / "export/trials.csv", stored / "again/trials.csv", same)
    for then, now in zip(table(stored / "export/trials.csv"), table(stored / "again/trials.csv"), strict=True):
        made_then, made_now = json.loads(then["provenance"]), json.loads(now["provenance"])
        for name in ("audio_sha256", "target_sha256", "settings", "profile"):
            assert made_now[name] == made_then[name]


def test_an_export_goes_into_its_old_folder_and_the_ledger_says_what_may_be_replaced(stored):
    command("export", stored / "data", "--out", stored / "export")
    assert {path.name for path in (stored / "export").iterdir() if path.is_dir()} == {
        *(".sungrecall", "audio", "stimuli", "targets")
    }


def test_lessons_go_into_their_old_batch_folder_with_the_rules_that_they_were_sung_under(stored):
    command("batch", stored / "lessons", "--out", stored / "batch", "--pitch-tracks", "--jobs", 1)
    same = ["participant", "melody", "started", "session", "attempt", "error", "correct_notes", "missed_notes"]
    assert_keeps(STORED / "batch/trials.csv", stored / "batch/trials.csv", same)
    partial, ranged = (json.loads(row["provenance"]) for row in table(stored / "batch/trials.csv"))
    assert holds(partial, {"profile": "vignette", "settings": {"allow_partial": True}, "conditions": {"transpose": -2}})
    assert holds(ranged["conditions"], {"from_note": 2, "to_note": 4, "any_sound": True})
    assert {path.name for path in (stored / "batch").iterdir() if path.is_dir()} == {".sungrecall", "tracks"}


def test_the_json_beside_a_take_keeps_all_that_was_played(stored):
    shutil.copy(stored / "study/model.flac", stored / "take/take.flac")
    result = sungrecall.score("bpm=200 C4 E4 G4", stored / "take/take.flac")
    assert (result.correct_notes, "time_limit" in result.flags) == (3, True)
    assert holds(result.provenance["conditions"], {"transpose": -2.98, "must_match": "key", "device": {"rate": 16000}})
    for value in json.loads((stored / "take/take.json").read_text("utf-8"))["stimulus"].values():
        assert json.dumps(value) in json.dumps(result.provenance["conditions"])


def test_the_transcribe_folder_is_read_back_and_written_again(stored):
    notes, track = stored / "transcribe/range.csv", stored / "transcribe/range.f0.csv"
    for written in (notes, track):
        assert sungrecall.score(SIX_NOTES, written, from_note=2, to_note=4).correct_notes == 3
    command("transcribe", stored / "lessons/range.wav", "--out", stored / "transcribe", "--pitch-track")
    assert [path.name for path in (stored / "transcribe").iterdir() if path.is_dir()] == [".sungrecall"]


@pytest.mark.parametrize("name", ["profile/lab.toml", "profile/teacher.toml", "export/profile-1.toml"])
def test_a_profile_or_calibration_keeps_every_setting(name):
    settings = tomllib.loads((STORED / name).read_text("utf-8"))
    settings.pop("extends", None)
    assert holds(sungrecall.load_profile(STORED / name).model_dump(mode="json"), settings)
    assert sungrecall.score("lick", sungrecall.melody("lick"), STORED / name).overall is not None


def test_a_measured_round_trip_is_used_for_its_devices(stored):
    with fake_devices(stored / "round_trips"):
        result = events("live", "bpm=200 C4", "--along", "--output", "Loudspeaker", "--time-limit", 0.1)[-1]
    assert holds(result["provenance"]["conditions"], {"latency": 0.1, "device": {"calibrated": "2026-12-29"}})
