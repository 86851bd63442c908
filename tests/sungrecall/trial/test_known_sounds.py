"""What was played is not the singer, by every route."""

import numpy as np
import pytest
import soundfile
import soxr

import sungrecall
from realtime.synth.stimuli import count_in
from sungrecall.server.host.limits import Capacity
from tests.released.user import command, events
from tests.rooms import mixed, noise, through_room
from tests.studies import table
from tests.sungrecall.server.harness import RATE, voice
from tests.sungrecall.server.host.harness import Visitor, chunks, hosting
from tests.sungrecall.trial.test_routes import exported, scored
from training.recordings import read_audio

TUNE, WRONG = "bpm=120 C4 E4 D4 G4 F4 A4 G4 C4", "bpm=120 C4 E4 E4 G4 F4 G4 G4 C4"
FIVE_NOTES = "C4 D4 E4 F4 G4"


def by_every_route(folder, target, samples, **settings):
    soundfile.write(audio := folder / "take.wav", samples, RATE, subtype="PCM_24")
    options = [word for name, path in settings.items() for word in (f"--{name}", path)]
    take = sungrecall.Take(target, RATE, **settings)
    for block in np.array_split(soundfile.read(audio, dtype="float32")[0], 50):
        take.feed(block)
    cells = ",".join(map(str, settings.values()))
    (folder / "manifest.csv").write_text(f"target,recall,{','.join(settings)}\n{target},take.wav,{cells}")
    command("batch", folder / "manifest.csv", "--out", folder / "out", "--jobs", 1)
    command("transcribe", audio, "--out", folder / "notes", *options)
    live = events("live", target, "--input", audio, "--fast", "--save", folder / "saved.wav", *options)[-1]
    return {
        "Python": sungrecall.score(target, audio, **settings).correctness,
        "score": scored(target, audio, *options)["correctness"],
        "Take": take.finish().correctness,
        "batch": float(table(folder / "out/trials.csv")[0]["correctness"]),
        "notes": scored(target, folder / "notes/take.csv")["correctness"],
        "live": live["correctness"],
        "saved": scored(target, folder / "saved.wav")["correctness"],
    }


@pytest.fixture
def band(shared, tmp_path):
    parts = [read_audio(path) for path in sorted((shared / "data/backing").glob("*.ogg"))[50:52]]
    soundfile.write(tmp_path / "band.wav", np.concatenate(parts), RATE)
    return tmp_path / "band.wav"


def test_a_silent_child_gets_nothing_for_a_sung_model(shared, tmp_path):
    model, alone = shared / "cases/sung_model.flac", read_audio(shared / "cases/sung_model_only.flac")
    assert sungrecall.score(FIVE_NOTES, shared / "cases/sung_model_only.flac").correctness > 0.9
    assert set(by_every_route(tmp_path, FIVE_NOTES, alone, stimulus=model).values()) == {0}


@pytest.mark.parametrize("wait", [-0.8, 0.1, 1.5])
def test_an_answer_counts_and_the_real_voice_that_modelled_it_does_not(shared, tmp_path, wait):
    model = read_audio(shared / "data/vocadito/vocadito_1.flac")[: 5 * RATE]
    soundfile.write(tmp_path / "model.wav", model, RATE)
    answer = voice(TUNE, after=5.2 + wait)
    heard = mixed(through_room(model, RATE, delay=0.2, direct_db=3, peak=np.abs(answer).max()), answer)
    notes = sungrecall.transcribe(heard, RATE, stimulus=tmp_path / "model.wav").notes
    assert notes[:, 2] == pytest.approx(sungrecall.melody(TUNE)[:, 2], abs=0.3)


def test_a_backing_that_is_louder_than_the_singer_changes_nothing(band, tmp_path):
    sung = voice(WRONG, after=0.6) / 3
    echo = through_room(read_audio(band)[: len(sung)], RATE, delay=0.15, peak=2.5 * np.abs(sung).max())
    alone = sungrecall.score(TUNE, sungrecall.transcribe(sung, RATE)).correctness
    found = by_every_route(tmp_path, TUNE, mixed(echo, sung, noise(5, RATE, -70)), backing=band)
    assert found == pytest.approx(dict.fromkeys(found, alone), abs=0.05)
    assert max(found.values()) - min(found.values()) < 1e-3
    band.unlink()
    assert scored(TUNE, tmp_path / "saved.wav")["correctness"] == found["saved"]


def test_a_backing_needs_its_file_and_a_recording(band):
    with pytest.raises(sungrecall.InputError, match="`backing` needs a recording"):
        sungrecall.score(TUNE, sungrecall.melody(TUNE), backing=band)
    with pytest.raises(sungrecall.InputError, match=r"there is no file lost\.wav"):
        sungrecall.score(TUNE, band, backing="lost.wav")


@pytest.mark.parametrize("block", ["sing_along", "recall"])
@pytest.mark.parametrize("sung", [WRONG, None])
def test_a_hosted_study_works_on_loudspeakers(band, tmp_path, monkeypatch, block, sung):
    study = f'title = "t"\n[[blocks]]\ntype = "{block}"\ntimbre = "doo"\nbacking = "band.wav"\nmelodies = ["{TUNE}"]'
    (tmp_path / "study.toml").write_text(study)
    monkeypatch.setattr("sungrecall.server.host.transfer.AHEAD", 100)
    with hosting(tmp_path / "study.toml", tmp_path / "data", Capacity(1, 1, 10**9)) as (_, port):
        (person := Visitor(port)).sign_in("p")
        with person.wire(person.opening()) as wire:
            begin = wire.until("begin")
            played = soxr.resample(np.frombuffer(wire.sound, "<i2") / 2**15, begin["rate"], RATE)
            entry = begin["sings_from"] + 0.5 if block == "recall" else count_in(None, sungrecall.melody(TUNE)).lead_in
            singer = voice(sung or TUNE, after=entry + 0.12) * bool(sung)
            echo = through_room(played, RATE, delay=0.12, direct_db=3, peak=0.5)[: len(singer) + RATE]
            wire.send([*chunks(mixed(echo, singer, noise(len(echo) / RATE, RATE, -65))), "finished"])
            assert wire.until("outcome")["done"]
    alone = sung and sungrecall.score(TUNE, sungrecall.transcribe(voice(sung), RATE)).correctness
    assert float(exported(tmp_path / "data")["correctness"]) == pytest.approx(alone or 0, abs=0.05)
