"""What a result makes of sounds that were not singing, and the option that keeps them."""

import json
from dataclasses import replace

import pytest
import soundfile
from typer.testing import CliRunner

import sungrecall
from sungrecall.cli.main import app
from sungrecall.trial.flags import technical_faults
from sungrecall.trial.trial import Trial
from tests.intruders import COUGH, PIANO, TALK, TUNE, hear_as_a_piano, only, sung_among
from tests.studies import assert_row_is, batch, record, table

NOTES = len(sungrecall.melody("five-note"))


def run(*arguments):
    outcome = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome


@pytest.fixture
def take(tmp_path, monkeypatch):
    """A recording of `five-note`, whose first note is heard as a piano's."""
    hear_as_a_piano(monkeypatch)
    # A worker's process would have the real engine.
    monkeypatch.setattr("sungrecall.batch.run.run_in_processes", lambda work, tasks, *_: (work(t) for t in tasks))
    record(tmp_path / "take.wav")
    return tmp_path / "take.wav"


def test_a_result_lists_them_and_scores_the_singing():
    result = sungrecall.score(TUNE, sung_among(TALK))
    assert result.left_out == result.to_dict()["left_out"] == [{"start": 0.2, "end": 1.8, "sound": "speech"}]
    assert result.passed
    assert sungrecall.score(TUNE, sungrecall.melody(TUNE)).left_out == []


@pytest.mark.parametrize("sound", [TALK, COUGH])
def test_a_take_with_no_singer_scores_0_and_is_no_fault(sound):
    result = sungrecall.score(TUNE, only(sound))
    assert (result.correctness, result.flags, len(result.left_out)) == (0, ["sounds_left_out", "no_singing"], 1)
    assert not technical_faults(result.flags)


def test_a_recall_that_may_have_been_played_gets_no_score():
    result = sungrecall.score(TUNE, only(PIANO))
    assert set(result.scores.values()) == {None}
    assert (result.flags, result.missed) == (["sounds_left_out", "only_instrument", "no_singing"], [])


def test_silence_keeps_its_zeros():
    result = sungrecall.score(TUNE, replace(only(), flags=()))
    assert (result.overall, result.accuracy, result.onset_f, result.flags) == (0, 0, 0, ["no_singing"])


def test_a_stretch_of_a_transcription_keeps_only_its_own():
    heard = sung_among(TALK, PIANO, COUGH)
    assert sungrecall.score(TUNE, heard, start=3, end=6.6).left_out == [{"start": 0, "end": 1, "sound": "instrument"}]
    clean = sungrecall.score(TUNE, heard, start=4, end=6.8)
    assert clean.left_out == [] and "sounds_left_out" not in clean.flags
    talk = sungrecall.score(TUNE, heard, end=1)
    assert (talk.left_out, talk.accuracy) == ([{"start": 0.2, "end": 1, "sound": "speech"}], 0)


def test_python_keeps_any_sound_on_request(take):
    assert sungrecall.score("five-note", take).sung_notes == NOTES - 1
    assert sungrecall.score("five-note", take, any_sound=True).sung_notes == NOTES
    for audio in ([take], soundfile.read(take)):
        assert [len(sungrecall.transcribe(*audio, any_sound=keep)) for keep in (False, True)] == [NOTES - 1, NOTES]


def test_it_is_too_late_to_keep_them_once_they_are_left_out():
    with pytest.raises(sungrecall.InputError, match="any_sound=True to `transcribe`"):
        sungrecall.score(TUNE, sung_among(PIANO), any_sound=True)


def test_the_option_is_written_down_only_when_it_is_on(take):
    assert "any_sound" not in Trial().conditions
    assert "any_sound" not in run("score", "five-note", take, "--json").stdout
    kept = json.loads(run("score", "five-note", take, "--json", "--any-sound").stdout)
    assert kept["provenance"]["conditions"]["any_sound"] and kept["left_out"] == []


def test_transcribe_says_what_it_left_out(take, tmp_path):
    told = run("transcribe", take, "--out", tmp_path / "notes").stderr
    assert f"{NOTES - 1} notes. Left out as not singing: an instrument at 0.4 to" in told and "--any-sound" in told
    assert run("transcribe", take, "--out", tmp_path / "notes", "--any-sound").stderr.endswith(f"{NOTES} notes.\n")


def test_a_take_that_was_saved_with_the_option_needs_no_telling(take, tmp_path):
    def live(recording, *options):
        return json.loads(
            run("live", "five-note", "--input", recording, "--fast", "--jsonl", *options).stdout.splitlines()[-1]
        )

    saved = tmp_path / "saved.wav"
    seen = live(take, "--any-sound", "--save", saved)
    assert (seen["sung_notes"], live(take)["sung_notes"], live(saved)["sung_notes"]) == (NOTES, NOTES - 1, NOTES)
    assert {"event": "result", **sungrecall.score("five-note", saved).to_dict()} == seen


def test_batch_reads_the_option_from_a_column_or_from_beside_a_take(take, tmp_path):
    record(tmp_path / "played.wav")
    (tmp_path / "played.json").write_text('{"any_sound": true}')
    cells = ["take.wav,", "take.wav,TRUE", "played.wav,NA", "played.wav,no", "take.wav,piano", "take.wav,2"]
    (tmp_path / "m.csv").write_text("recall,Any sound\n" + "\n".join(cells))
    batch(tmp_path / "m.csv", "--target", "five-note", "--out", tmp_path / "out")
    *rows, word, number = table(tmp_path / "out/trials.csv")
    assert [int(row["sung_notes"]) for row in rows] == [NOTES - 1, NOTES, NOTES, NOTES - 1]
    for row, cell in ((word, "piano"), (number, "2")):
        assert f"boolean, not '{cell}'" in row["error"] and row["left_out_seconds"] == ""


def test_batch_keeps_what_was_left_out_and_never_mixes_the_two_ways_of_hearing(take, tmp_path):
    (tmp_path / "m.csv").write_text("recall,left_out\ntake.wav,no\n")

    def scored(target, *options):
        _, told = batch(tmp_path / "m.csv", "--target", target, "--out", tmp_path / "out", *options)
        [row] = table(tmp_path / "out/trials.csv")
        return row, "1 transcribed now" in told

    result = sungrecall.score("five-note", take)
    [piano] = result.left_out
    first, _ = scored("five-note")
    assert_row_is(first, result)
    assert float(first["left_out_seconds"]) == pytest.approx(piano["end"] - piano["start"])
    assert first["left_out"] == "no"  # the user's own column

    kept, heard_again = scored("five-note", "--any-sound")
    assert heard_again and kept["left_out_seconds"] == "0.0"
    from_the_cache, heard_again = scored("lick")
    assert not heard_again and from_the_cache["left_out_seconds"] == first["left_out_seconds"]
    assert "left_out_seconds" in [entry["column"] for entry in table(tmp_path / "out/dictionary.csv")]
