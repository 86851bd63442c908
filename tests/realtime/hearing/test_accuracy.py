"""Floors on real recordings, a little under the figures in docs/reference/transcription.md.

The held-out weights never heard these recordings. The shipped ones did, so for them a floor is no measure of accuracy:
it only notices broken weights, and fewer recordings will do. Nothing was trained on vocadito.
"""

import shutil
from contextlib import nullcontext

import mir_eval
import numpy as np
import pytest

from benchmarks.intruders import intruder_scores, kept_share
from benchmarks.rooms import room_scores
from benchmarks.unseen import held_out_weights, note_scores
from realtime.hearing import weights
from realtime.hearing.frames import HOP, RATE
from realtime.hearing.transcriber import transcribe_blocks
from training.damage import mix
from training.instruments import SOUNDFONTS
from training.material import UNPITCHED
from training.recordings import HELD_OUT_WEIGHTS, read_audio, read_contour, read_labels, recordings


@pytest.fixture(params=["held out", "shipped"])
def data(request, shared):
    with held_out_weights() if request.param == "held out" else nullcontext():
        yield shared / "data"


HELD_OUT_ALONE = pytest.mark.parametrize("data", ["held out"], indirect=True)
"""For what only the pitch and notes networks decide."""


def test_the_pitch_and_notes_networks_that_ship_are_the_held_out_ones():
    for name in ("pitch.npz", "notes.npz"):
        assert (weights.FOLDER / name).read_bytes() == (HELD_OUT_WEIGHTS / name).read_bytes()


def unseen(data, name):
    return recordings(data, name, held_out=True)[:: 1 if weights.FOLDER == HELD_OUT_WEIGHTS else 4]


def hear(audio):
    return transcribe_blocks([audio], RATE)


@pytest.mark.parametrize(("name", "onsets", "both_times"), [("ssvd", 0.93, 0.87), ("pjs", 0.94, 0.84)])
def test_notes_start_and_end_where_they_were_labelled(data, name, onsets, both_times):
    scores = [note_scores(read_labels(path), hear(read_audio(path)).notes) for path in unseen(data, name)]
    on, _, _, on_and_off = np.mean(scores, axis=0)
    assert on >= onsets
    assert on_and_off >= both_times


def test_a_song_with_lyrics_that_was_never_trained_on(data):
    song = data / "vocadito/vocadito_1.flac"
    heard = hear(read_audio(song))
    with_pitch = [note_scores(read_labels(song, labels), heard.notes)[1] for labels in (".notes.csv", ".notes2.csv")]
    assert np.mean(with_pitch) >= 0.8
    assert heard.flags == ()


@HELD_OUT_ALONE
@pytest.mark.parametrize(("snr_db", "floor"), [(100, 0.95), (10, 0.92), (0, 0.8)])
def test_the_pitch_track_in_everyday_noise(data, snr_db, floor):
    noises = [path for path in recordings(data, "noise", True) if path.name.startswith(UNPITCHED)]
    right = []
    for path, noise in zip(recordings(data, "mir1k", True)[::4], noises[::-1], strict=False):
        voice, truth = read_audio(path), read_contour(path)
        ours = hear(mix(voice, np.resize(read_audio(noise), len(voice)), snr_db)).contour
        right.append(mir_eval.melody.evaluate(truth.time, truth.hz, ours.time, ours.hz)["Overall Accuracy"])
    assert np.mean(right) >= floor


@pytest.mark.parametrize(("name", "least", "most"), [("qbsh", 0.99, 1), ("mir1k", 0.99, 1), ("speech", 0, 0.2)])
def test_singing_is_kept_and_speech_is_not(data, name, least, most):
    assert least <= kept_share(unseen(data, name)[::3])[0] <= most


@pytest.mark.long
def test_intruders_move_no_score_in_silence(shared):
    if not (shutil.which("fluidsynth") and SOUNDFONTS[True][0].exists()):
        pytest.skip("needs fluidsynth and timgm6mb-soundfont")
    with held_out_weights():
        figures = intruder_scores(shared / "data", "ssvd")
    assert figures["takes"] >= 20
    assert figures["clean_flagged"] <= 0.05
    assert min(value for name, value in figures.items() if name.endswith("_safe")) >= 0.9
    assert min(value for name, value in figures.items() if name.endswith("_refused")) >= 0.95


@HELD_OUT_ALONE
def test_where_the_frames_fall_hardly_moves_a_quick_notes_pitch(data):
    moved = []
    for path in recordings(data, "pjs", True)[:6]:
        notes, later = (hear(np.pad(read_audio(path), (delay, 0))).notes for delay in (0, HOP // 2))
        nearest = later[np.abs(later[:, 0] - notes[:, :1]).argmin(axis=1)]
        same_note = np.abs(nearest - notes)[:, :2].max(axis=1) < 0.04
        moved += list(np.abs(nearest - notes)[same_note, 2] > 0.1)
    assert np.mean(moved) <= 0.05


def test_rough_singers_are_not_thrown_away(data):
    heard = [hear(read_audio(path)) for path in unseen(data, "ioacas")]
    lost = [sum(stretch.end - stretch.start for stretch in each.left_out) for each in heard]
    assert np.mean(np.array(lost) > 0.5) <= 0.02
    assert not any("drowned" in each.flags for each in heard)


def test_a_score_holds_in_a_room_and_in_company(shared):
    if not (shutil.which("fluidsynth") and SOUNDFONTS[True][0].exists()):
        pytest.skip("needs fluidsynth and timgm6mb-soundfont")
    with held_out_weights():
        figures = room_scores(shared / "data", "pjs", takes=15)
    assert min(figures[f"{name}_kept"] for name in ("room", "piano", "known_band")) >= 0.8
    assert min(figures[f"{name}_safe"] for name in ("band", "neighbour", "masked")) >= 0.7
    assert figures["nobody_refused"] >= 0.8


def test_a_singer_under_a_far_louder_band_gets_no_score(data):
    pairs = zip(recordings(data, "pjs", True)[:8], recordings(data, "backing", True), strict=False)
    voices_and_bands = [(read_audio(voice), read_audio(band)) for voice, band in pairs]
    flags = [hear(mix(voice, np.resize(band, len(voice)), -8)).flags for voice, band in voices_and_bands]
    assert sum("drowned" in each for each in flags) >= 7
