import bz2
import functools
import http.server
import shutil
import threading

import numpy as np
import pytest
import soundfile
from numpy.lib.stride_tricks import sliding_window_view

import sungrecall
from realtime.hearing.trackers import TrackerChoice, crepe_weights, load_tracker
from realtime.hearing.transcriber import Transcriber, transcribe_blocks
from realtime.synth.singer import sing
from scoring.errors import InputError

MELODY = np.array([[0.4, 0.8, 48], [0.8, 1.2, 55], [1.2, 1.6, 60], [1.6, 2.6, 64.4]])
needs_crepe = pytest.mark.needs("h5py", "onnx", "onnxruntime")
needs_swiftf0 = pytest.mark.needs("swift_f0")


@pytest.fixture
def weights(shared):
    return shared / "data/crepe"


@pytest.mark.parametrize(
    "name",
    [
        "sungrecall",
        pytest.param("swiftf0", marks=needs_swiftf0),
        pytest.param("crepe", marks=needs_crepe),
        pytest.param("pyin", marks=pytest.mark.long),
    ],
)
def test_each_tracker_hears_the_melody_alike_live_and_from_a_file(name, request):
    choice = TrackerChoice(name, crepe_weights=request.getfixturevalue("weights") if name == "crepe" else None)
    audio = sing(MELODY)
    whole = transcribe_blocks([audio], 16000, choice)
    np.testing.assert_allclose(whole.notes[:, 2], MELODY[:, 2], atol=0.15)
    assert whole.provenance["tracker"].startswith(name)
    voiced = whole.contour.time[whole.contour.hz > 0]
    assert whole.contour.hz[(whole.contour.time > 1.7) & (whole.contour.time < 2.5)] == pytest.approx(337.3, rel=0.03)
    assert voiced[-1] == pytest.approx(2.6, abs=0.06)

    live = Transcriber(16000, choice, live=True)
    for block in np.array_split(audio, 61):
        live.push(block)
    live.flush()
    np.testing.assert_allclose(live.transcription().notes, whole.notes, atol=0.001)


@needs_crepe
def test_crepe_agrees_with_its_authors_within_a_cent(weights):
    audio, rate = soundfile.read(weights / "excerpt.wav", dtype="float32")
    _, hz, confidence = np.loadtxt(weights / "excerpt.tiny.csv", delimiter=",", skiprows=1).T
    frames = sliding_window_view(np.pad(audio, 512), 1024)[:: rate // 100]
    ours, sure = load_tracker(TrackerChoice("crepe", crepe_weights=weights)).estimate(frames)
    assert (confidence > 0.5).sum() > 200
    assert np.abs(1200 * np.log2(ours / hz))[confidence > 0.5].max() < 1
    np.testing.assert_allclose(sure, confidence, atol=0.01)


@needs_crepe
def test_python_names_a_size_of_crepe_as_results_do(weights, monkeypatch):
    monkeypatch.setenv("SUNGRECALL_CREPE_WEIGHTS", str(weights))
    assert sungrecall.transcribe(sing(MELODY[:1]), 16000, tracker="crepe-tiny").provenance["tracker"] == "crepe-tiny"
    with pytest.raises(InputError, match=r"no model-full\.h5"):
        sungrecall.transcribe(sing(MELODY[:1]), 16000, tracker="crepe-full")


@pytest.mark.parametrize("settings", [{"name": "yin"}, {"name": "crepe", "crepe_size": "huge"}])
def test_an_unknown_tracker_lists_the_choices(settings):
    with pytest.raises(InputError, match="Choose from"):
        TrackerChoice(**settings)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder served on loopback in place of the authors' site, and an empty cache."""
    folder = tmp_path / "site"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(crepe_weights, "SITE", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(crepe_weights, "user_cache_path", lambda _: tmp_path / "cache")
        yield folder
        server.shutdown()


def test_weights_are_downloaded_once(site, weights):
    genuine = (weights / "model-tiny.h5").read_bytes()
    (site / "model-tiny.h5.bz2").write_bytes(bz2.compress(genuine))
    path = crepe_weights.find_weights("tiny")
    assert path.read_bytes() == genuine
    (site / "model-tiny.h5.bz2").unlink()
    assert crepe_weights.find_weights("tiny") == path


@pytest.mark.parametrize(
    ("served", "cause"),
    [(None, "404"), (bz2.compress(b"other"), "checksum"), (bz2.compress(b"cut")[:20], "ended"), (b"<html>", "Invalid")],
)
def test_a_failed_download_says_what_to_do_and_keeps_nothing(site, tmp_path, served, cause):
    if served:
        (site / "model-tiny.h5.bz2").write_bytes(served)
    with pytest.raises(InputError, match=f"{cause}.*--crepe-weights"):
        crepe_weights.find_weights("tiny")
    assert not (tmp_path / "cache").exists()


def test_an_installed_crepe_package_lends_its_weights_unimported(site, weights, tmp_path, monkeypatch):
    (package := tmp_path / "packages/crepe").mkdir(parents=True)
    (package / "__init__.py").write_text("import tensorflow")
    shutil.copy(weights / "model-tiny.h5", package)
    monkeypatch.syspath_prepend(package.parent)
    assert crepe_weights.find_weights("tiny") == package / "model-tiny.h5"


def test_a_named_folder_must_hold_the_real_weights(tmp_path):
    with pytest.raises(InputError, match=r"no model-full\.h5"):
        crepe_weights.find_weights("full", tmp_path)
    (tmp_path / "model-full.h5").write_text("something else")
    with pytest.raises(InputError, match="checksum"):
        crepe_weights.find_weights("full", tmp_path)
