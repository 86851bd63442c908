"""`correctness` is one scale: chance is near 0 at any length, and only the singing moves it."""

import json
import runpy
import tracemalloc

import numpy as np
import pytest
import soundfile
from scipy.stats import spearmanr

import sungrecall
from realtime.synth.singer import Voice, sing
from scoring.errors import InputError
from sungrecall import Transcription, melody, score
from sungrecall.study.feedback import feedback_view
from sungrecall.study.store.corrections import with_notes
from tests.released.user import command, errors_of
from tests.scoring.judging.test_teacher import RATE, as_audio
from tests.scoring.melodies import TUNE, line, sung, with_wrong
from tests.studies import table

TWINKLE = melody("twinkle")


def test_chance_is_near_0_and_fair_singing_near_1_at_every_length(shared):
    figures = runpy.run_path(str(shared / "validity_scores.py"))["exact_scores"]()
    assert max(figures["one_pitch"].values()) <= 0.1
    assert figures["other_tune"].pop(3) <= 0.3
    assert max(figures["other_tune"].values()) <= 0.15
    assert min(figures["fair"].values()) >= 0.93
    assert min(figures["slip"].values()) >= 0.75
    assert figures["jump"] <= 0.1


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("seconds", [0.5, 1, 7])
def test_one_held_note_for_a_melody_earns_nothing(partial, seconds):
    result = score(TWINKLE, as_audio(line([60], seconds)), allow_partial=partial)
    assert result.correctness == 0
    assert seconds < 7 or "You stayed on one note." in result.summary()


def test_a_target_on_one_pitch_is_scored_by_what_it_can_show():
    rhythm = [0.5, 0.25, 0.25, 0.75, 0.25, 1]
    chant = line([62] * 6, rhythm)
    recalls = (
        sung(chant, 1, 1.2, -3),
        line([62] * 6) - [0, 0.2, 0],
        line([62, 65, 60, 67, 59, 64], rhythm),
    )
    right, out_of_time, wandering = (score(chant, recall).correctness for recall in recalls)
    assert (right, out_of_time < 0.85, wandering < 0.3) == (1, True, True)


def test_a_slip_of_key_costs_no_more_than_one_note_unless_the_key_must_match():
    slipped = np.vstack([TWINKLE[:7], sung(TWINKLE[7:], shift=-2)])
    assert score(TWINKLE, slipped).correctness == pytest.approx(13 / 14)
    assert score(TWINKLE, slipped, must_match="key").correctness == pytest.approx(7 / 14)


def test_no_more_notes_are_found_than_there_is_evidence_for():
    result = score("happy-birthday", as_audio(TWINKLE))
    assert result.correct_notes + result.wrong_notes + result.mistimed_notes <= 1.3 * 14
    assert result.correctness < 0.3


def test_the_melody_upside_down_is_a_different_tune():
    result = score(TWINKLE, sungrecall.inversion(TWINKLE))
    assert (result.correctness < 0.05, result.summary().splitlines()[1]) == (
        True,
        "That sounded like a different tune.",
    )


def test_other_tunes_get_no_count_of_right_notes_in_the_kiosk():
    others = ("lick", "major-scale", "arpeggio", "frere-jacques", "ode-to-joy", "happy-birthday", "amazing-grace")
    views = [feedback_view(score(TWINKLE, melody(other)), {}) for other in others]
    assert [view for view in views if "notes were right" in view["body"] or view["hits"]] == []
    assert max(view["correctness"] for view in views) <= 50


def test_a_right_note_that_is_over_the_tolerance_says_why():
    target = line([60, 62, 64, 65, 67, 65, 64], [0.5, 0.5, 0.5, 0.06, 0.5, 0.5, 0.5])
    result = score(target, with_wrong(target, 3, -0.7))
    assert [result.notes[3][name] for name in ("verdict", "cents", "allowance")] == ["hit", -70, 25]
    assert "Up to 75 cents pass here" in result._repr_html_()


def test_every_measure_takes_the_same_rendition():
    twice = score(TWINKLE, np.vstack([with_wrong(TWINKLE, 4, 1), sung(TWINKLE, 9)]))
    once = score(TWINKLE, sung(TWINKLE, 9))
    assert twice.scores == once.scores | {"renditions": 2, "sung_notes": 28}


def test_a_singers_choice_of_key_is_no_imprecision():
    wobbly = TUNE + np.outer(np.random.default_rng(0).normal(0, 0.2, len(TUNE)), [0, 0, 1])
    in_one, in_three = (
        sungrecall.summarise_singer(score(TUNE, sung(wobbly, shift=shift)) for shift in shifts)["note_precision"]
        for shifts in ((0, 0, 0), (-4.3, 0, 3))
    )
    assert in_three == pytest.approx(in_one, abs=0.01)


@pytest.fixture(scope="module")
def real_takes(shared):
    rows = table(shared / "data/qbsh/manifest.csv")[::24]
    return [(shared / "data/qbsh" / row["target"], shared / "data/qbsh" / row["recall"]) for row in rows]


def test_audio_and_the_notes_that_transcribe_wrote_score_the_same(real_takes, tmp_path):
    command("transcribe", *(clip for _, clip in real_takes), "--out", tmp_path, "--jobs", 1)
    for target, clip in real_takes:
        heard, written = score(target, clip), score(target, tmp_path / f"{clip.stem}.csv")
        assert written.scores == heard.scores


def test_correcting_one_note_hardly_moves_the_others_and_undoing_it_changes_nothing(real_takes):
    elsewhere = []
    for target, clip in real_takes:
        heard = sungrecall.transcribe(clip)
        before, edited = score(target, heard, allow_partial=True), with_wrong(heard.notes, 5, 1)
        after = score(target, with_notes(heard, edited), allow_partial=True)
        moved = np.abs([old["credit"] - new["credit"] for old, new in zip(before.notes, after.notes, strict=True)])
        elsewhere.extend(np.delete(moved, [4, 5, 6]))
        undone = with_notes(heard, with_wrong(edited, 5, -1) + 1e-12)
        assert score(target, undone, allow_partial=True).correctness == pytest.approx(before.correctness, abs=1e-6)
    assert np.mean(elsewhere) < 0.03  # the key and the beat are fitted to all the notes


def test_silence_scores_0_but_a_failed_take_has_no_score():
    nothing = np.empty((0, 3))
    assert score(TUNE, nothing).correctness == score(TUNE, nothing, allow_partial=True).correctness == 0
    for flag in ("no_signal", "dropout", "aborted", "interrupted", "unsure_of_singing"):
        assert set(score(TUNE, Transcription(nothing, flags=(flag,))).scores.values()) == {None}


def test_an_instrument_alone_has_no_score_as_audio_or_as_notes(tmp_path):
    soundfile.write(piano := tmp_path / "piano.wav", np.pad(sungrecall.synthesise(TUNE, rate=RATE), RATE), RATE)
    command("transcribe", piano, "--out", tmp_path / "notes")
    assert score(TUNE, piano).correctness is score(TUNE, tmp_path / "notes/piano.csv").correctness is None


def test_those_who_stop_early_or_sing_nothing_rank_last(tmp_path):
    rng, rows = np.random.default_rng(0), ["participant,target,recall"]
    songs = ["twinkle", "happy-birthday", "amazing-grace", "lick", "major-scale"]
    for number, song in enumerate(songs):
        tune = melody(song)
        recalls = {f"p{k}": tune + np.outer(rng.normal(0, 0.2 + k / 20, len(tune)), [0, 0, 1]) for k in range(8)}
        recalls = {name: notes[: round(0.7 * len(notes))] for name, notes in recalls.items()}
        recalls |= {"stops": tune[:3], "mute": tune[: 0 if number > 1 else None]}
        for name, notes in recalls.items():
            np.savetxt(tmp_path / f"{name}-{song}.csv", notes, delimiter=",", header="onset,offset,pitch", comments="")
            rows.append(f"{name},{song},{name}-{song}.csv")
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    batch = ["batch", tmp_path / "manifest.csv", "--out", tmp_path / "out", "--jobs", 1]
    assert "add --partial" in errors_of(*batch)
    assert "add --partial" not in errors_of(*batch, "--partial")

    analysis = sungrecall.analyse(tmp_path / "out")
    ranked = [row["participant"] for row in sorted(analysis.abilities, key=lambda row: row["ability"])]
    assert (set(ranked[:2]), analysis.model["trials"]) == ({"stops", "mute"}, 50)
    [mute] = [row for row in table(tmp_path / "out/participants.csv") if row["participant"] == "mute"]
    assert (mute["trials_used"], mute["mean_correctness"]) == ("5", "0.4")


def test_pupils_rank_against_a_teachers_take_as_against_the_written_tune(shared, capsys):
    rows, agreements = table(shared / "data/mast/manifest.csv"), []
    for target in sorted({row["target"] for row in rows})[::4]:
        takes = [row for row in rows if row["target"] == target]
        teacher = max(takes, key=lambda row: (row["jury"] == "pass", float(row["expert_grade"] or 0)))
        pupils = [sungrecall.transcribe(shared / "data/mast" / row["recall"]) for row in takes if row is not teacher]
        models = melody(shared / "data/mast" / target), melody(shared / "data/mast" / teacher["recall"])
        agreements.append(spearmanr(*([score(model, pupil).correctness for pupil in pupils] for model in models))[0])
    assert np.mean(agreements) >= 0.8
    assert capsys.readouterr().err.count("The target is what was heard in") == len(agreements)


def test_a_teachers_held_notes_are_whole_and_her_repeats_stay_apart(tmp_path):
    tune, voice = (
        melody("bpm=60 r C4:3 C4 D4:4 E4:0.5 E4:0.5 G4:4"),
        Voice(syllables="lyrics", vibrato_cents=90, looseness=0.8, scoop_cents=120),
    )
    soundfile.write(model := tmp_path / "teacher.wav", sing(sung(tune, -0.5), voice, rate=RATE, seed=1), RATE)
    assert len(sungrecall.transcribe(model)) > 6
    assert melody(model)[:, 2] == pytest.approx(tune[:, 2], abs=0.3)
    assert json.loads(command("score", model, model, "--json"))["correctness"] > 0.99
    with pytest.raises(InputError, match="the target comes before the recall"):
        score(model, "twinkle")


def test_a_short_target_against_2000_notes_needs_little_memory():
    recall = line(np.random.default_rng(0).integers(55, 72, 2000), 0.25)
    tracemalloc.start()
    score(TUNE[:7], recall)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 80e6


def test_silence_added_before_a_take_changes_nothing(real_takes):
    for target, clip in real_takes[::3]:
        samples, rate = soundfile.read(clip)
        heard = [sungrecall.transcribe(np.pad(samples, (ms * rate // 1000, 0)), rate) for ms in (0, 13, 2005)]
        scores = [(each.correctness, each.overall) for each in (score(target, h, allow_partial=True) for h in heard)]
        assert scores[1:] == [pytest.approx(scores[0], abs=1e-4)] * 2
        assert heard[1].notes == pytest.approx(heard[0].notes + np.array([0.013, 0.013, 0]), abs=2e-4)
