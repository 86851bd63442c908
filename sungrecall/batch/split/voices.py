"""Tells the experimenter's singing from the participant's, by what a first reading of the session says of both.

The first rendition in a trial is the model, and the last is an answer. The numbers are our own choices.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from realtime.hearing.frames import RATE
from realtime.hearing.spectra import mel_triangles
from realtime.sound import Samples
from scoring.notes import OFFSET, ONSET, PITCH, Floats
from sungrecall.batch.split.phrases import Phrase
from sungrecall.batch.split.search import Candidate, Found, in_trials

WINDOW, BANDS = 1024, 14
SHRINKAGE = 0.5
"""How far the measures' covariance is drawn towards none, as a session has few trials."""
FOR_VOICE, MOST_FOR_VOICE = 0.6, 4.0
FEWEST_OF_EACH = 3
SAME_AS_BEFORE = (0.15, 0.6), (7.0, 0.0)
"""A rendition's distance from the model before it, as a share of the answers' usual one, and its gain as a model."""
_TO_BANDS = mel_triangles(BANDS, 150, 3800, np.fft.rfftfreq(WINDOW, 1 / RATE))
Read = Callable[[float, float], Samples]


def describe(phrase: Phrase, read: Read) -> Floats:
    """Sums over its windows: their count, the pitch, the level, and each band's level against that."""
    audio = read(phrase.start, phrase.end)
    windows = audio[: len(audio) // WINDOW * WINDOW].reshape(-1, WINDOW)
    times = phrase.start + (np.arange(len(windows)) + 0.5) * WINDOW / RATE
    notes = phrase.notes[np.maximum(np.searchsorted(phrase.notes[:, ONSET], times) - 1, 0)]
    is_sung = times < notes[:, OFFSET]
    power = np.square(np.abs(np.fft.rfft(windows[is_sung] * np.hanning(WINDOW)))) @ _TO_BANDS + 1e-9
    level_db = 10 * np.log10(power.sum(axis=1, keepdims=True))
    measures = np.column_stack([np.ones(len(power)), notes[is_sung, PITCH], level_db, 10 * np.log10(power) - level_db])
    return np.asarray(measures.sum(axis=0))


def with_voices(candidates: Sequence[Candidate], reading: Sequence[Found], sums: Floats) -> list[Candidate]:
    """With gains for whose voice each seems to be. `sums` has a row from `describe` for each phrase."""

    def voice(candidate: Candidate) -> Floats:
        own = sums[candidate.first : candidate.stop].sum(axis=0)
        return np.asarray(own[1:] / max(own[0], 1))

    # What lies between a trial's first rendition and its last may be either person's, so it teaches nothing.
    ends = [(trial[0], trial[-1]) for trial in in_trials(reading)]
    reading = [each for first, last in ends for each in ([first, last] if last.role == "answer" else [first])]
    voices = np.array([voice(each.candidate) for each in reading])
    is_model = np.array([each.role == "model" for each in reading])
    if min(is_model.sum(), (~is_model).sum()) < FEWEST_OF_EACH:
        return list(candidates)
    firsts, stops = (np.array([getattr(each.candidate, edge) for each in reading]) for edge in ("first", "stop"))
    spread = _without_class_means(voices, is_model).std(axis=0) + 1e-6
    models, model_stops = voices[is_model], stops[is_model]

    def from_model_before(candidate: Candidate) -> float:
        before = int(np.searchsorted(model_stops, candidate.first, side="right")) - 1
        return float(np.linalg.norm((voice(candidate) - models[before]) / spread)) if before >= 0 else np.inf

    usual = np.median([from_model_before(each.candidate) for each in reading if each.role == "answer"])
    judged, deciders = [], {}
    for candidate in candidates:
        others = (stops <= candidate.first) | (firsts >= candidate.stop)  # it has no say in its own case
        if (key := others.tobytes()) not in deciders:
            deciders[key] = _decider(voices[others] / spread, is_model[others])
        odds = np.clip(FOR_VOICE * deciders[key](voice(candidate) / spread), -MOST_FOR_VOICE, MOST_FOR_VOICE)
        odds += np.interp(from_model_before(candidate) / usual, *SAME_AS_BEFORE)
        as_model, as_answer = candidate.as_model + min(odds, 0), candidate.as_answer - max(odds, 0)
        judged.append(replace(candidate, as_model=as_model, as_answer=as_answer))
    return judged


def _without_class_means(voices: Floats, is_model: NDArray[np.bool_]) -> Floats:
    return np.asarray(
        voices - np.where(is_model[:, None], voices[is_model].mean(axis=0), voices[~is_model].mean(axis=0))
    )


def _decider(voices: Floats, is_model: NDArray[np.bool_]) -> Callable[[Floats], float]:
    """Fisher's linear discriminant: the log odds that a voice is the models'."""
    if is_model.all() or not is_model.any():
        return lambda _: 0
    model, answer = voices[is_model].mean(axis=0), voices[~is_model].mean(axis=0)
    covariance = (1 - SHRINKAGE) * np.cov(_without_class_means(voices, is_model).T) + SHRINKAGE * np.eye(len(model))
    weights = np.linalg.solve(covariance, model - answer)
    return lambda voice: float(weights @ (voice - (model + answer) / 2))
