"""How well notes are heard, on recordings left out of training: python -m benchmarks.transcription SHARED_DATA"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import soxr
from mir_eval import transcription
from scipy.stats import mannwhitneyu
from swift_f0 import SwiftF0, segment_notes

import sungrecall
from realtime.frames import RATE
from realtime.trackers import TRACKERS, TrackerChoice
from realtime.transcriber import transcribe_blocks, transcribe_contour
from realtime.transcription import Samples, Transcription
from scoring.notes import Contour, Floats, Notes, hz_to_midi, midi_to_hz
from training import damage, ssvd

Listener = Callable[[Samples, int], Transcription]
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


def spoiled(audio: Samples) -> dict[str, tuple[Samples, int]]:
    rng = np.random.default_rng(0)
    return {
        "14 dB SNR": (damage.add_noise(audio, 14, 0, rng), RATE),
        "8 kHz": (soxr.resample(audio, RATE, 8000), 8000),
        "room": (damage.add_room(audio, 0.6, 0, rng), RATE),
    }


def accuracy_row(name: str, listen: Listener, paths: list[Path], song: Path, robustness: bool) -> list[Transcription]:
    takes = [(ssvd.read_audio(path), ssvd.read_labels(path)) for path in paths]
    heard = [listen(audio, RATE) for audio, _ in takes]
    clean = np.mean([note_scores(labels, one.notes) for (_, labels), one in zip(takes, heard, strict=True)], axis=0)
    heard.append(listen(ssvd.read_audio(song), RATE))
    lyrics = np.mean([note_scores(ssvd.read_labels(song, f".notes{n}.csv"), heard[-1].notes) for n in ("", 2)], axis=0)
    line = f"{name}: ssvd COn {clean[0]:.3f} COnOff {clean[3]:.3f}; vocadito COn {lyrics[0]:.3f} COnP {lyrics[1]:.3f}"
    if robustness:
        versions = [(spoiled(audio), labels) for audio, labels in takes]
        for kind in versions[0][0]:
            onsets = np.mean([note_scores(labels, listen(*version[kind]).notes)[0] for version, labels in versions])
            line += f"; {kind} COn {onsets:.3f}"
    print(line, flush=True)
    return heard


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
    print(
        f"confidence tells right onsets from wrong at AUC {mannwhitneyu(good, bad).statistic / good.size / bad.size:.2f}"
    )


def report_doubt(paths: list[Path], listen: Listener) -> None:
    rng = np.random.default_rng(0)
    for snr in (60, 14, 5, 0, -5):
        heard = [listen(damage.add_noise(ssvd.read_audio(path), snr, -3, rng), RATE) for path in paths]
        onsets = np.mean([note_scores(ssvd.read_labels(p), h.notes)[0] for p, h in zip(paths, heard, strict=True)])
        flagged = sum("doubtful_notes" in one.flags for one in heard)
        print(f"pink noise at {snr} dB SNR: COn {onsets:.3f}, {flagged} of {len(paths)} flagged", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--trackers", nargs="+", choices=TRACKERS, default=["swiftf0"])
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Estimated notes are empty")
    paths, song = ssvd.split(arguments.data / "ssvd")[1], arguments.data / "vocadito/vocadito_1.flac"
    for name in arguments.trackers:
        listen = partial(ours, TrackerChoice(name, crepe_weights=arguments.data / "crepe"))
        heard = accuracy_row(name, listen, paths, song, robustness=name == "swiftf0")
        if name == "swiftf0":
            report_scores(paths, song, heard)
            report_doubt(paths, listen)
    accuracy_row("swiftf0's pitch track alone", from_track, paths, song, robustness=False)
    accuracy_row("peer, swift-f0's segment_notes", peer, paths, song, robustness=True)


if __name__ == "__main__":
    main()
