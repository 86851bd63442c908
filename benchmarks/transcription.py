"""How well notes are heard, on recordings left out of training: python -m benchmarks.transcription SHARED_DATA

Each F-measure is averaged over recordings. vocadito's is the mean over its two annotators, who corrected Tony's output.
That is a pitch-based transcription, which favours the peer and the bare pitch track.
"""

import argparse
import multiprocessing
import os
import warnings
from collections.abc import Callable
from functools import partial
from multiprocessing.pool import Pool
from pathlib import Path

import numpy as np
import soxr
from scipy.stats import mannwhitneyu
from swift_f0 import SwiftF0, segment_notes

import sungrecall
from benchmarks.unseen import NOTE_SCORES, held_out_weights, note_scores
from realtime.hearing.frames import RATE
from realtime.hearing.trackers import DEFAULT_TRACKER, TRACKERS, TrackerChoice
from realtime.hearing.transcriber import transcribe_blocks, transcribe_contour
from realtime.hearing.transcription import Transcription
from realtime.sound import Samples
from scoring.notes import Contour, Floats, Notes, hz_to_midi
from training import damage
from training.recordings import read_audio, read_labels, recordings

Listener = Callable[[Samples, int], Transcription]
SONG = "vocadito/vocadito_1.flac"
_DAMAGE = ["14 dB SNR", "8 kHz", "room"]
_SCORES = ("overall", "opti3", "accuracy", "fitted_onset_f")
_PHRASE = 12
_LOW_VOICE = 58


def peer(audio: Samples, rate: int) -> Transcription:
    notes = segment_notes(SwiftF0(threads=1).detect(audio, rate))
    return Transcription(np.array([(n.start, n.end, float(hz_to_midi(n.pitch_hz))) for n in notes]).reshape(-1, 3))


def ours(tracker: TrackerChoice, audio: Samples, rate: int) -> Transcription:
    return transcribe_blocks([audio], rate, tracker)


def from_track(audio: Samples, rate: int) -> Transcription:
    track = SwiftF0(threads=1).detect(audio, rate)
    return transcribe_contour(Contour(track.timestamps, track.pitch_hz * (track.confidence >= 0.5)))


def spoil(kind: str, audio: Samples) -> tuple[Samples, int]:
    rng = np.random.default_rng(0)
    if kind == "8 kHz":
        return soxr.resample(audio, RATE, 8000), 8000
    if kind == "room":
        return damage.add_room(audio, 0.6, 0, rng), RATE
    return (damage.add_noise(audio, float(kind.split()[0]), 0, rng) if kind.endswith("SNR") else audio), RATE


def hear_unseen(listen: Listener, kind: str, path: Path) -> Transcription:
    with held_out_weights():
        return listen(*spoil(kind, read_audio(path)))


def accuracy_row(name: str, listen: Listener, kinds: list[str], data: Path, pool: Pool) -> dict[Path, Transcription]:
    """Prints one way of hearing's figures, and returns what it heard in the undamaged recordings."""
    lyrics = listen(read_audio(data / SONG), RATE)  # with the weights that ship, which never heard it
    both = [note_scores(read_labels(data / SONG, f".notes{n}.csv"), lyrics.notes) for n in ("", 2)]
    print(f"{name}\n  vocadito: {_means(both)}")
    clean = {data / SONG: lyrics}
    for recorded, kind in [("pjs", "clean"), *(("ssvd", kind) for kind in ["clean", *kinds])]:
        paths = recordings(data, recorded, held_out=True)
        heard = dict(zip(paths, pool.map(partial(hear_unseen, listen, kind), paths), strict=True))
        scores = [note_scores(read_labels(path), one.notes) for path, one in heard.items()]
        flagged = sum(bool(one.flags) for one in heard.values())
        print(f"  {recorded}, {kind}: {_means(scores)}; {flagged} of {len(paths)} flagged", flush=True)
        if kind == "clean":
            clean |= heard
    return clean


def _means(scores: list[list[float]]) -> str:
    return ", ".join(f"{name} {mean:.3f}" for name, mean in zip(NOTE_SCORES, np.mean(scores, axis=0), strict=True))


def with_tracked_pitch(labels: Notes, contour: Contour) -> Notes:
    """The labelled times, with the median tracked pitch between them, as SSVD's own pitch labels run sharp."""
    spans = [contour.hz[(contour.time >= a) & (contour.time < b) & (contour.hz > 0)] for a, b, _ in labels]
    return np.array([(*row[:2], hz_to_midi(np.median(hz))) for row, hz in zip(labels, spans, strict=True) if len(hz)])


def score_differences(labels: Notes, notes: Notes) -> list[Floats]:
    """For each phrase, our notes' scores less the labels' scores. The target is the labels in whole semitones.

    That is the worst case, since the labels then have perfect timing.
    """
    differences = []
    edges = np.concatenate([[-np.inf], labels[1:, 0] - 0.08, [np.inf]])
    for first in range(0, len(labels) - _PHRASE + 1, _PHRASE):
        phrase = labels[first : first + _PHRASE]
        heard = notes[(notes[:, 0] >= edges[first]) & (notes[:, 0] < edges[first + _PHRASE])]
        tuning = np.angle(np.exp(2j * np.pi * phrase[:, 2]).sum()) / (2 * np.pi)
        target = np.column_stack([phrase[:, :2], np.round(phrase[:, 2] - tuning)])
        scores = [sungrecall.score(target, recall).to_dict() for recall in (heard, phrase)]
        differences.append(np.array([(scores[0][name] or 0) - scores[1][name] for name in _SCORES]))
    return differences


def report_scores(heard: dict[Path, Transcription]) -> None:
    voices: dict[str, list[Floats]] = {"low": [], "high": []}
    right, confidence = [], []
    for path, one in heard.items():
        assert one.contour and one.confidence is not None
        labels = with_tracked_pitch(read_labels(path), one.contour) if path.parent.name == "ssvd" else read_labels(path)
        voices["low" if np.median(labels[:, 2]) < _LOW_VOICE else "high"] += score_differences(labels, one.notes)
        right += list(np.abs(one.notes[:, :1] - labels[:, 0]).min(axis=1) <= 0.05)
        confidence += list(one.confidence)
    for voice, rows in voices.items():
        columns = zip(_SCORES, np.transpose(rows), strict=True)
        figures = (f"{name} {column.mean():+.3f} / {np.abs(column).mean():.3f}" for name, column in columns)
        print(f"{voice} voices, {len(rows)} phrases, mean / mean absolute difference:", "; ".join(figures))
    good, bad = np.array(confidence)[right], np.array(confidence)[~np.array(right)]
    auc = mannwhitneyu(good, bad).statistic / good.size / bad.size
    print(f"confidence tells right onsets from wrong at AUC {auc:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--trackers", nargs="+", choices=TRACKERS[1:], default=[], help="other trackers to try")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Estimated notes are empty")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool() as pool:
        row = partial(accuracy_row, data=arguments.data, pool=pool)
        report_scores(row("ours", partial(ours, DEFAULT_TRACKER), [*_DAMAGE, "-5 dB SNR"]))
        for name in arguments.trackers:
            row(name, partial(ours, TrackerChoice(name, crepe_weights=arguments.data / "crepe")), [])
        row("swift-f0's pitch track alone", from_track, [])
        row("the peer, swift-f0's segment_notes", peer, _DAMAGE)


if __name__ == "__main__":
    main()
