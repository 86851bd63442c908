"""How well notes are heard, on recordings left out of training: python -m benchmarks.transcription SHARED_DATA"""

import argparse
import multiprocessing
import os
import warnings
from collections.abc import Callable
from functools import partial
from multiprocessing.pool import Pool
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soxr
from mir_eval import transcription
from scipy.stats import mannwhitneyu
from swift_f0 import SwiftF0, segment_notes

import sungrecall
from realtime.hearing import network
from realtime.hearing.frames import RATE
from realtime.hearing.trackers import TRACKERS, TrackerChoice
from realtime.hearing.transcriber import transcribe_blocks, transcribe_contour
from realtime.hearing.transcription import Transcription
from realtime.sound import Samples
from scoring.notes import Contour, Floats, Notes, hz_to_midi, midi_to_hz
from training import damage, ssvd

Listener = Callable[[Samples, int], Transcription]
Take = tuple[int, Path]
"""A recording's fold, and its file."""
_DAMAGE = ["14 dB SNR", "8 kHz", "room"]
_SCORES = ("overall", "opti3", "accuracy", "fitted_onset_f")
_PHRASE = 12
_LOW_VOICE = 58


def note_scores(labels: Notes, notes: Notes) -> list[float]:
    """COn, COnP, COnPOff and COnOff."""
    overlap = partial(
        transcription.precision_recall_f1_overlap,
        *(labels[:, :2], midi_to_hz(labels[:, 2]), notes[:, :2], midi_to_hz(notes[:, 2])),
    )
    onsets = transcription.onset_precision_recall_f1(labels[:, :2], notes[:, :2])
    return [onsets[2], overlap(offset_ratio=None)[2], overlap()[2], overlap(pitch_tolerance=np.inf)[2]]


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


def hear_unseen(listen: Listener, kind: str, fold: int, path: Path) -> Transcription:
    """With the weights that were fitted without this recording's fold."""
    with patch.object(network, "WEIGHTS", ssvd.weights_without(fold)):
        return listen(*spoil(kind, ssvd.read_audio(path)))


def accuracy_row(
    name: str, listen: Listener, kinds: list[str], takes: list[Take], song: Path, pool: Pool
) -> list[Transcription]:
    """Gives what was heard in the clean takes and then the song."""
    heard, lyrics = {}, listen(ssvd.read_audio(song), RATE)
    both = np.mean([note_scores(ssvd.read_labels(song, f".notes{n}.csv"), lyrics.notes) for n in ("", 2)], axis=0)
    print(f"{name}\n  vocadito: COn {both[0]:.3f}, COnP {both[1]:.3f}, COnPOff {both[2]:.3f}")
    for kind in ["clean", *kinds]:
        heard[kind] = pool.starmap(partial(hear_unseen, listen, kind), takes)
        pairs = zip(takes, heard[kind], strict=True)
        scores = np.array([note_scores(ssvd.read_labels(path), one.notes) for (_, path), one in pairs])
        onsets, _, _, offsets = scores.mean(axis=0)
        fold_of = np.array([fold for fold, _ in takes])
        by_fold = " ".join(f"{scores[fold_of == fold, 0].mean():.3f}" for fold in np.unique(fold_of))
        flagged = sum("doubtful_notes" in one.flags for one in heard[kind])
        print(
            f"  ssvd, {kind}: COn {onsets:.3f} (folds {by_fold}), COnOff {offsets:.3f}, {flagged} doubted", flush=True
        )
    return [*heard["clean"], lyrics]


def with_tracked_pitch(labels: Notes, contour: Contour) -> Notes:
    """The labelled times, with the median tracked pitch between them, as SSVD's own pitch labels run sharp."""
    spans = [contour.hz[(contour.time >= a) & (contour.time < b) & (contour.hz > 0)] for a, b, _ in labels]
    return np.array([(*row[:2], hz_to_midi(np.median(hz))) for row, hz in zip(labels, spans, strict=True) if len(hz)])


def score_differences(labels: Notes, notes: Notes) -> list[Floats]:
    """For each phrase, our notes' scores less the labels' scores. The target is the labels in whole semitones."""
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


def report_scores(paths: list[Path], song: Path, heard: list[Transcription]) -> None:
    voices: dict[str, list[Floats]] = {"low": [], "high": []}
    right, confidence = [], []
    for path, one in zip([*paths, song], heard, strict=True):
        assert one.contour and one.confidence is not None
        labels = ssvd.read_labels(path) if path == song else with_tracked_pitch(ssvd.read_labels(path), one.contour)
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
    parser.add_argument("--trackers", nargs="+", choices=TRACKERS, default=["swiftf0"])
    parser.add_argument("--every", type=int, default=1, help="use only every Nth recording")
    arguments = parser.parse_args()
    takes = [(fold, path) for fold, paths in enumerate(ssvd.folds(arguments.data / "ssvd")) for path in paths]
    takes, song = takes[:: arguments.every], arguments.data / "vocadito/vocadito_1.flac"
    warnings.filterwarnings("ignore", "Estimated notes are empty")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool() as pool:
        row = partial(accuracy_row, takes=takes, song=song, pool=pool)
        for name in arguments.trackers:
            listen = partial(ours, TrackerChoice(name, crepe_weights=arguments.data / "crepe"))
            heard = row(name, listen, [*_DAMAGE, "-5 dB SNR"] if name == "swiftf0" else [])
            if name == "swiftf0":
                report_scores([path for _, path in takes], song, heard)
                row("swiftf0's pitch track alone", from_track, [])
        row("the peer, swift-f0's segment_notes", peer, _DAMAGE if "swiftf0" in arguments.trackers else [])


if __name__ == "__main__":
    main()
