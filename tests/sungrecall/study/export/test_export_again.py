"""An export over an earlier one: the voice of whoever withdrew goes, and nothing else is lost."""

import csv
import shutil
import threading
import time

import pytest

from scoring.errors import InputError
from sungrecall.output import Output
from sungrecall.study.export.folder import export_folder
from sungrecall.study.store.folder import upgraded_folder
from sungrecall.study.store.sessions import delete_participant
from tests.folders import RELEASED, STORED_DATA, contents, fill
from tests.studies import table

RELEASED_EXPORT = RELEASED / "export_v1"
LEAVER = 1


@pytest.fixture
def folder(tmp_path):
    with upgraded_folder(shutil.copytree(STORED_DATA, tmp_path / "data")) as upgraded:
        return upgraded


@pytest.fixture(params=["this version", "the release"])
def out(request, folder, tmp_path):
    """An earlier export."""
    if request.param == "the release":
        return shutil.copytree(RELEASED_EXPORT, tmp_path / "out")
    export_folder(folder, tmp_path / "out")
    return tmp_path / "out"


def voices(out):
    return {name for name, content in contents(out).items() if content.startswith(b"RIFF")}


@pytest.mark.parametrize("audio", [True, False])
def test_a_withdrawn_voice_goes_and_the_user_s_files_stay(folder, out, audio):
    mine = {"analysis.R": b"mine", "audio/notes.txt": b"mine", "audio/000900.wav": b"mine", "targets/9.csv": b"mine"}
    fill(out, mine | {"answers.csv": b"coded by hand"})
    delete_participant(folder, LEAVER)
    export_folder(folder, out, audio=audio)
    assert voices(out) == ({"audio/000003.wav"} if audio else set())
    assert [row["take"] for row in table(out / "trials.csv")] == ["3"]
    assert (mine | {"set-aside-1/answers.csv": b"coded by hand"}).items() <= contents(out).items()
    assert (out / "manifest.csv").exists() == audio


def test_a_user_s_recording_is_not_taken_for_a_withdrawn_one(folder, tmp_path):
    out = fill(tmp_path / "out", {"audio/000001.wav": b"mine"})
    delete_participant(folder, LEAVER)
    for _ in range(2):
        export_folder(folder, out)
    assert (out / "audio/000001.wav").read_bytes() == b"mine"


def test_the_last_copy_of_a_recording_is_kept_until_it_is_withdrawn(folder, out, capsys):
    before = contents(out)
    folder.audio(LEAVER, 2).unlink()
    with pytest.raises(InputError, match=r"000002\.wav is missing\. Copy it back from .*out/audio/000002\.wav"):
        export_folder(folder, out)
    assert contents(out) == before

    export_folder(folder, out, audio=False)
    assert voices(out) == {"audio/000002.wav"} and (out / "audio/000002.json").exists()
    assert "has no such recording" in capsys.readouterr().err
    delete_participant(folder, LEAVER)
    export_folder(folder, out, audio=False)
    assert not voices(out)


def test_a_damaged_recording_does_not_replace_its_good_copy(folder, out):
    good = folder.audio(LEAVER, 1).read_bytes()
    folder.audio(LEAVER, 1).write_bytes(good[:1000])
    export_folder(folder, out)
    assert (out / "set-aside-1/audio/000001.wav").read_bytes() == good


@pytest.mark.parametrize("moment", ["export.json", "audio/000001.json", "dictionary.csv", "publish"])
def test_someone_who_withdraws_during_an_export_is_not_in_it(folder, tmp_path, monkeypatch, moment):
    [label] = {row["participant"] for row in table(RELEASED_EXPORT / "trials.csv") if row["take"] == "1"}
    draft, publish = Output.open, Output.publish

    def withdraw_at(now):
        if now == moment:
            delete_participant(folder, LEAVER)

    monkeypatch.setattr(Output, "open", lambda self, name: withdraw_at(name) or draft(self, name))
    monkeypatch.setattr(Output, "publish", lambda self: withdraw_at("publish") or publish(self))
    assert export_folder(folder, tmp_path / "out").rows == 1
    assert voices(tmp_path / "out") == {"audio/000003.wav"}
    assert label not in [row["participant"] for row in table(tmp_path / "out/sessions.csv")]


def test_an_export_waits_out_a_deletion_that_is_half_done(folder, tmp_path, monkeypatch):
    audio_is_gone, rmtree = threading.Event(), shutil.rmtree

    def slowly(path):
        rmtree(path)
        audio_is_gone.set()
        time.sleep(0.5)

    monkeypatch.setattr(shutil, "rmtree", slowly)
    deletion = threading.Thread(target=delete_participant, args=(folder, LEAVER))
    deletion.start()
    audio_is_gone.wait()
    assert export_folder(folder, tmp_path / "out").rows == 1
    deletion.join()


def test_the_export_of_another_data_folder_is_set_aside_whole(folder, out):
    before = contents(out)
    for recording in folder.path.rglob("*.wav"):  # a second station, whose takes have the same numbers
        recording.write_bytes(recording.read_bytes() + bytes(3))
    delete_participant(folder, LEAVER)
    for _ in range(2):
        export_folder(folder, out)
        assert contents(out / "set-aside-1") == before
    assert [path.name for path in out.glob("audio/*.wav")] == ["000003.wav"]


def test_a_withdrawal_reaches_a_recording_that_was_set_aside_and_names_the_tables_there(folder, out, capsys):
    fill(out, {"audio/000001.wav": b"RIFF, trimmed", "answers.csv": b"coded by hand"})
    export_folder(folder, out)
    assert "set-aside-1/audio/000001.wav" in voices(out)
    delete_participant(folder, LEAVER)
    capsys.readouterr()
    export_folder(folder, out)
    assert voices(out) == {"audio/000003.wav"}
    assert f"Check and delete {out / 'set-aside-1'}" in capsys.readouterr().err


@pytest.mark.parametrize("is_aside_already", [True, False])
@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8"), (";", "utf-8-sig"), ("\t", "cp1252")])
def test_a_withdrawal_reaches_the_rows_of_a_table_that_was_edited(folder, out, is_aside_already, separator, encoding):
    rows = [row | {"remark": "sûr,\nvraiment"} for row in table(out / "trials.csv")]
    rows.append(rows[0] | {"participant": "from the pilot"})
    with (out / "trials.csv").open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
    if is_aside_already:
        export_folder(folder, out)
    delete_participant(folder, LEAVER)
    export_folder(folder, out)
    with (out / "set-aside-1/trials.csv").open(encoding=encoding, newline="") as file:
        kept = [(row["take"], row["remark"]) for row in csv.DictReader(file, delimiter=separator)]
    assert kept == [("3", "sûr,\nvraiment"), ("1", "sûr,\nvraiment")]
    assert not [name for name, content in contents(out).items() if f"\n{rows[0]['participant']},".encode() in content]
