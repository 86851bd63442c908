"""One trial, spelt five ways and sent down every route, has one result."""

import json
from contextlib import nullcontext

import numpy as np
import pytest
import soundfile
import tomli_w
import typer
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import sungrecall
from scoring.errors import InputError
from sungrecall.cli.main import app
from sungrecall.live.replay import Replay
from sungrecall.live.vocal_range import find_range
from sungrecall.server.host.limits import Capacity
from sungrecall.server.readiness import check_hostable
from sungrecall.study.export.folder import export_folder
from sungrecall.study.file.plan import read_plan
from sungrecall.study.store.folder import open_folder
from sungrecall.trial.fields import FIELDS
from sungrecall.trial.settings import PLAYED, RECORDED, SETTINGS
from tests.released.user import command, errors_of, events
from tests.studies import table
from tests.sungrecall.server.harness import RATE, Participant, Singer, serving, voice
from tests.sungrecall.server.host.harness import Visitor, hosting

TUNE = "bpm=150 C4 E4 D4 G4 F4 A4"
LISTS = ("flags", "missed")
OTHER_TUNE = "bpm=150 A4 D4 G4 C4 C4 F4"
FLOAT_NOISE = 1e-5
"""Blocks of another size sum in another order."""
RECALLS = {
    "whole": lambda: voice(TUNE, -2),
    "flawed": lambda: voice("bpm=140 C4 E4 Eb4 G4 r A4", -12),
    "opening": lambda: voice("bpm=150 C4 E4 D4"),
    "silent": lambda: np.random.default_rng(0).normal(0, 1e-3, RATE).astype(np.float32),
}
CHOICES = {
    "transpose": st.sampled_from([-2, 3.5]),
    "must_match": st.sampled_from(["intervals", "key", "key_and_octave"]),
    "from_note": st.integers(1, 3),
    "to_note": st.integers(3, 6),
    "latency": st.sampled_from([0.1, 0.25]),
    "profile": st.sampled_from(["vignette", "musicassessr"]),
    "allow_partial": st.booleans(),
    "matching": st.just("first-match"),
    "onset_tolerance": st.just(0.3),
    "pitch_tolerance": st.sampled_from([30, 120]),
    "timing_tolerance": st.just(0.02),
    "any_sound": st.booleans(),
    "channel": st.integers(1, 2),
}


def as_options(chosen):
    def option(name, value):
        if isinstance(value, bool):
            return [f"--{'' if value else 'no-'}{name.removeprefix('allow_')}".replace("_", "-")]
        return [f"--{name}".replace("_", "-"), value]

    return [word for name, value in chosen.items() for word in option(name, value)]


def outcome(result):
    return {name: result[name] for name in FIELDS} | {name: ";".join(map(str, result[name])) for name in LISTS}


def outcome_of_row(row):
    return {name: json.loads(row[name] or "null") for name in FIELDS} | {name: row[name] for name in LISTS}


def scored(*arguments):
    return json.loads(command("score", *arguments, "--json"))


def write_study(folder, chosen):
    block = {"type": "recall", "hearings": 0, "melodies": [{"melody": TUNE, "title": "t"}]}
    block |= {name: value for name, value in chosen.items() if name != "profile"}
    study = {"title": "Routes", "profile": chosen.get("profile", "standard"), "blocks": [block]}
    (folder / "study.toml").write_text(tomli_w.dumps(study), encoding="utf-8")
    return folder / "study.toml"


def exported(data):
    export_folder(open_folder(data), data.with_name(f"{data.name}-export"))
    [row] = table(data.with_name(f"{data.name}-export") / "trials.csv")
    return row


@pytest.mark.long
@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(RECALLS)), st.fixed_dictionaries({}, optional=CHOICES))
@example("opening", {"allow_partial": True, "profile": "vignette", "matching": "first-match"})
@example("whole", {"channel": 2, "must_match": "key", "from_note": 2})
def test_every_route_gives_the_same_result_and_so_does_what_it_saved(tmp_path_factory, monkeypatch, recall, chosen):
    folder, sung = tmp_path_factory.mktemp("routes"), RECALLS[recall]()
    sung = np.round(sung * 2**15).astype(np.int16)
    samples, channel = sung, chosen.get("channel")
    if channel:  # the other has a louder voice
        other = np.resize(np.round(1.5 * voice(OTHER_TUNE) * 2**15).clip(-30000, 30000).astype(np.int16), len(sung))
        samples = np.column_stack([sung, other] if channel == 1 else [other, sung])
    soundfile.write(audio := folder / "take.wav", samples, RATE)
    expected = outcome(sungrecall.score(TUNE, audio, **chosen).to_dict())
    found = {"score": outcome(scored(TUNE, audio, *as_options(chosen)))}

    take = sungrecall.Take(TUNE, RATE, **chosen)
    for block in np.array_split(samples, 7):
        take.feed(block)
    found["Take"] = outcome(take.finish().to_dict())

    saved = folder / "saved.wav"
    found["live"] = outcome(events("live", TUNE, "--input", audio, "--fast", "--save", saved, *as_options(chosen))[-1])
    found["saved"] = outcome(scored(TUNE, saved))
    found["replayed"] = outcome(events("live", TUNE, "--input", saved, "--fast")[-1])
    found["transcribed"] = outcome(sungrecall.score(TUNE, sungrecall.transcribe(saved)).to_dict())

    command("transcribe", saved, "--out", folder / "notes")
    found["notes"] = outcome(scored(TUNE, folder / "notes/saved.csv"))

    soundfile.write(folder / "typed.wav", samples, RATE)
    (folder / "typed.json").write_text(json.dumps(chosen))
    found["typed JSON"] = outcome(scored(TUNE, folder / "typed.wav"))

    with serving(write_study(folder, chosen), folder / "kiosk", Singer(folder / "mic.wav", script=[samples])) as (
        _,
        port,
    ):
        assert Participant(port).arrive("p").sing()["done"]
    found["kiosk"] = outcome_of_row(exported(folder / "kiosk"))

    cells = ",".join(map(str, chosen.values()))
    rows = [f"target,recall,{','.join(chosen)}", f"{TUNE},take.wav,{cells}", f"{TUNE},saved.wav"]
    (folder / "manifest.csv").write_text("\n".join([*rows, f"{TUNE},kiosk-export/audio/000001.wav"]))
    command("batch", folder / "manifest.csv", "--out", folder / "out", "--jobs", 1)
    batched = map(outcome_of_row, table(folder / "out/trials.csv"))
    found |= dict(zip(["manifest", "saved, in a batch", "exported, in a batch"], batched, strict=True))

    monkeypatch.setattr("sungrecall.server.host.transfer.AHEAD", 100)
    mono = {name: value for name, value in chosen.items() if name != "channel"}  # a browser sends one
    with hosting(write_study(folder, mono), folder / "host", Capacity(1, 1, 10**9)) as (_, port):
        (person := Visitor(port)).sign_in("p")
        assert person.perform(sung / 2**15)["done"]
    found["host"] = outcome_of_row(exported(folder / "host"))
    assert found == dict.fromkeys(found, pytest.approx(expected, abs=FLOAT_NOISE))


@pytest.fixture
def two_voices(tmp_path):
    """The singer is on the right, and is the quieter."""
    sung = voice(TUNE)
    soundfile.write(
        path := tmp_path / "two.wav", np.column_stack([np.resize(voice(OTHER_TUNE), len(sung)), sung / 4]), RATE
    )
    return path


def test_channel_says_who_the_singer_is(two_voices):
    assert [sungrecall.score(TUNE, two_voices, channel=each).correct_notes == 6 for each in (1, 2)] == [False, True]
    with pytest.raises(InputError, match="no channel 3: the audio has 2"):
        sungrecall.score(TUNE, two_voices, channel=3)


def test_a_changed_channel_is_heard_again_by_a_resumed_batch(two_voices, tmp_path):
    (tmp_path / "manifest.csv").write_text(f"target,recall\n{TUNE},two.wav")
    for channel in (1, 2):
        command("batch", tmp_path / "manifest.csv", "--out", tmp_path / "out", "--jobs", 1, "--channel", channel)
    assert table(tmp_path / "out/trials.csv")[0]["correct_notes"] == "6"


def test_notes_that_transcribe_wrote_keep_their_takes_settings_and_faults(two_voices, tmp_path):
    saved, notes = tmp_path / "saved.wav", tmp_path / "notes"
    sung = ["--input", two_voices, "--fast", "--channel", 2, "--transpose", 2, "--must-match", "key", "--to-note", 5]
    live = events("live", TUNE, *sung, "--save", saved)[-1]
    soundfile.write(dead := tmp_path / "dead.wav", np.zeros(RATE), RATE)
    soundfile.write(plain := tmp_path / "plain.wav", voice(TUNE), RATE)
    command("transcribe", saved, dead, plain, "--out", notes, "--pitch-track")
    for name in ("saved.csv", "saved.f0.csv"):
        again = scored(TUNE, notes / name)
        assert (again["provenance"]["conditions"], again["correct_notes"]) == (live["provenance"]["conditions"], 0)
    assert outcome(scored(TUNE, notes / "dead.csv")) == outcome(scored(TUNE, dead))
    assert not (notes / "plain.notes.json").exists()

    (tmp_path / "saved.json").unlink()
    command("transcribe", saved, "--channel", 2, "--out", notes)
    assert scored(TUNE, notes / "saved.csv")["provenance"]["conditions"]["transpose"] == 0


def test_a_saved_take_needs_its_profiles_file_no_longer(tmp_path):
    (profile := tmp_path / "lab.toml").write_text("pitch_tolerance = 120\nallow_other_octave = false")
    soundfile.write(audio := tmp_path / "take.wav", RECALLS["flawed"](), RATE)
    live = events("live", TUNE, "--input", audio, "--fast", "--profile", profile, "--save", tmp_path / "saved.wav")[-1]
    profile.unlink()
    assert scored(TUNE, tmp_path / "saved.wav")["provenance"] == live["provenance"]
    assert scored(TUNE, tmp_path / "saved.wav", "--profile", "standard")["correct_notes"] > live["correct_notes"]


def test_a_stimulus_gives_its_key_by_every_route(tmp_path):
    soundfile.write(model := tmp_path / "model.wav", voice(TUNE, -3), RATE)
    soundfile.write(audio := tmp_path / "take.wav", voice(TUNE, -15), RATE)
    chosen = {"stimulus": model, "must_match": "key"}
    (take := sungrecall.Take(TUNE, RATE, **chosen)).feed(voice(TUNE, -15))
    (tmp_path / "manifest.csv").write_text(f"target,recall,stimulus,must_match\n{TUNE},take.wav,model.wav,key")
    command("batch", tmp_path / "manifest.csv", "--out", tmp_path / "out", "--jobs", 1)
    results = [
        scored(TUNE, audio, *as_options(chosen)),
        events("live", TUNE, "--input", audio, "--fast", "--save", tmp_path / "saved.wav", *as_options(chosen))[-1],
        take.finish().to_dict(),
        outcome_of_row(table(tmp_path / "out/trials.csv")[0]),
    ]
    model.unlink()
    assert [each["correct_notes"] for each in [*results, scored(TUNE, tmp_path / "saved.wav")]] == [6] * 5
    assert sungrecall.score(TUNE, audio, must_match="key").correct_notes == 0


def test_a_manifests_must_match_column_counts(shared, tmp_path):
    command("batch", shared / "cases/must_match_manifest.csv", "--out", tmp_path, "--jobs", 1)
    found = {row["must_match"]: float(row["correctness"]) for row in table(tmp_path / "trials.csv")}
    assert found == {"key": 0, "intervals": 1}


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: sungrecall.score("C4", [[0, 1, 60]], delay=3), "`delay` would have no effect"),
        (lambda: sungrecall.score("C4", [[0, 1, 60]], channel=1), "`channel` needs a recording"),
        (lambda: sungrecall.score("C4", [[0, 1, 60]], must_mach="key"), "Did you mean `must_match`"),
        (lambda: sungrecall.score("C4", [[0, 1, 60]], partial=True), "Did you mean `allow_partial`"),
        (lambda: sungrecall.Take("C4", RATE, hearings=2), "`hearings` would have no effect"),
        (lambda: sungrecall.Take("C4", RATE, start=1), "`start` would have no effect"),
        (lambda: sungrecall.transcribe(np.zeros(RATE), RATE, transpose=2), "`transpose` would have no effect"),
        (lambda: sungrecall.Microphone().start("C4", end=1), "`end` would have no effect"),
    ],
)
def test_a_setting_that_a_route_cannot_honour_is_an_error(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


def test_a_replay_plays_nothing_and_a_host_has_one_channel(two_voices, tmp_path):
    command("live", TUNE, "--input", two_voices, "--fast", "--hearings", 2, status=2)
    with pytest.raises(InputError, match="a browser sends one channel"):
        check_hostable(read_plan(write_study(tmp_path, {"channel": 2})))


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("must_mach", "Did you mean `must_match`"),
        ("partial", "Did you mean `allow_partial`"),
        ("start", "does not belong"),
    ],
)
def test_a_studys_key_that_it_cannot_have_is_named(tmp_path, key, message):
    with pytest.raises(InputError, match=message):
        read_plan(write_study(tmp_path, {key: 1}))


def test_each_option_and_key_of_a_study_has_its_settings_name_and_default(tmp_path):
    study = read_plan(write_study(tmp_path, {})).study
    shared = [name for name in SETTINGS if hasattr(study, name)]
    assert len(shared) > 20
    assert {name: getattr(study, name) for name in shared} == {name: SETTINGS[name].default for name in shared}
    commands = typer.main.get_command(app).commands
    for name, route in (("score", RECORDED), ("batch", RECORDED), ("live", PLAYED)):
        options = {word for each in commands[name].params for word in each.opts}
        assert {f"--{setting}".replace("_", "-") for setting in route} <= options


@pytest.mark.parametrize(
    ("typed", "correct_notes"),
    [({"channel": 2, "singer": "Ada"}, 6), ({"channels": 2, "start": 9, "end": 12, "stimulus": "tune_a"}, None)],
)
def test_a_json_file_counts_if_it_is_ours_and_not_if_it_is_another_programs(two_voices, typed, correct_notes):
    two_voices.with_suffix(".json").write_text(json.dumps(typed))
    with nullcontext() if correct_notes else pytest.raises(InputError, match="different singing"):
        assert sungrecall.score(TUNE, two_voices).correct_notes == correct_notes


def test_a_channel_that_the_device_lacks_is_named_before_anything_is_saved(two_voices, tmp_path):
    replay = ["--input", two_voices, "--fast", "--channel", 3, "--save", tmp_path / "saved.wav"]
    assert "no channel 3" in errors_of("live", TUNE, *replay, status=2)
    assert not list(tmp_path.glob("saved.*"))


def test_the_range_is_found_on_the_singers_channel(tmp_path):
    singer, other = voice("bpm=60 A3:1.5 r E4:1.5 r"), voice("bpm=60 C3:1.5 r C5:1.5 r")
    soundfile.write(path := tmp_path / "range.wav", np.column_stack([other, singer / 4]), RATE)
    assert str(find_range(Replay(path, fast=True), channel=2)) == "A3-E4"
