"""From a session's sound to its cuts, each with any reason for doubt. The numbers are our own choices."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from scoring.notes import OCTAVE, PITCH, Floats
from sungrecall.batch.split.cuts import Cut
from sungrecall.batch.split.materials import Materials
from sungrecall.batch.split.phrases import PLAYED, SUNG, Phrase
from sungrecall.batch.split.search import Found, Model, best_reading, candidates_in, in_trials
from sungrecall.batch.split.voices import Read, describe, with_voices

# In seconds
BEFORE, AFTER = 0.4, 0.45
"""An answer's cut reaches so far beyond its notes, for their consonants and any note that was too soft to be heard."""
CLEAR_OF_OTHERS = 0.05
WORTH_LISTING, APART = 0.8, 1.5
"""Of singing or playing that belongs to no trial; and the pause that parts two such stretches."""
LONG_WAIT = 15
VOICE_ROUNDS = 2

# In log odds
SURE_OF_TARGET, SURE_OF_ROLE, POOR_MODEL, LIKELIER_ANOTHER = 3.0, 2.0, 4.0, 8.0


def find_cuts(phrases: Sequence[Phrase], materials: Materials, read: Read, seconds: float) -> list[Cut]:
    names, model = materials.names, materials.model
    owners = [names.index(stimulus.target) for stimulus in materials.stimuli]
    candidates = candidates_in(phrases, materials.matcher, model, owners)
    reading = best_reading(phrases, candidates, len(names))
    if model == "sung" and reading:
        voices = np.array([describe(phrase, read) for phrase in phrases])
        for _ in range(VOICE_ROUNDS):
            reading = best_reading(phrases, with_voices(candidates, reading, voices), len(names))

    cuts = []
    for trial in in_trials(reading):
        for place, found in enumerate(trial):
            own = phrases[found.candidate.first : found.candidate.stop]
            waited = own[0].start - phrases[trial[place - 1].candidate.stop - 1].end if place else 0
            doubt = " ".join(_doubts(trial, place, waited, names, model))
            cuts.append(Cut(float(own[0].start), float(own[-1].end), found.role, names[found.target], doubt))
    return _widened(sorted([*cuts, *_unplaced(phrases, reading)], key=lambda cut: cut.start), seconds)


def as_it_sounded(cut: Cut, phrases: Sequence[Phrase], materials: Materials) -> Cut:
    """A model with its recording or else its key, whether we found it or someone drew it."""
    own = [phrase for phrase in phrases if cut.start < (phrase.start + phrase.end) / 2 < cut.end]
    if cut.role != "model" or not own:
        return cut
    for phrase in own:
        if phrase.stimulus is not None and materials.stimuli[phrase.stimulus].target == cut.target:
            return replace(cut, stimulus=phrase.stimulus)
    match, target = materials.matcher.from_first(own)[-1], materials.names.index(cut.target)
    if match.gain[target] <= POOR_MODEL:
        return cut
    heard = np.concatenate([phrase.notes for phrase in own])
    rise = np.median(heard[:, PITCH]) - np.median(materials.notes[cut.target][:, PITCH])
    key = match.key[target] + OCTAVE * round((rise - match.key[target]) / OCTAVE)  # the match is deaf to octaves
    return replace(cut, transpose=round(float(key), 0 if materials.model == "played" else 1) or 0)


def _likeness(found: Found) -> float:
    return float(found.candidate.match.gain[found.target])


def _doubts(trial: list[Found], place: int, waited: float, names: list[str], model: Model) -> Iterator[str]:
    found = trial[place]
    candidate, target = found.candidate, found.target
    if not place and model != "recorded":
        gains = sum((_gains(each) for each in trial), np.zeros(len(names)))
        rival = int(np.where(np.arange(len(names)) == target, -np.inf, gains).argmax())
        if rival != target and gains[target] - gains[rival] < SURE_OF_TARGET:
            yield f"It may be {names[rival]}."
        elif _likeness(found) < min(POOR_MODEL, candidate.match.gain.max()) or _likeness(found) < 0:
            yield "It is not much like its target."
    if model == "sung" and (place or len(trial) == 1):
        lead = (_gains(found) - (candidate.as_answer if found.role == "model" else candidate.as_model))[target]
        if found.role == "model" and place:
            yield "It may be an answer."
        elif found.role == "answer" and (lead < -SURE_OF_ROLE - 0.3 * _likeness(found) or place < len(trial) - 1):
            yield "It may be the model again."
    if found.role == "model" and place == len(trial) - 1:
        yield "No answer was found, so it scores 0."
    if found.role == "answer" and candidate.match.gain.max() - max(_likeness(found), 0) > LIKELIER_ANOTHER:
        yield f"It sounds more like {names[candidate.match.gain.argmax()]}."
    if found.role == "answer" and waited > LONG_WAIT:
        yield f"It came after {waited:.0f} s."


def _gains(found: Found) -> Floats:
    return found.candidate.as_model if found.role == "model" else found.candidate.as_answer


def _unplaced(phrases: Sequence[Phrase], reading: Sequence[Found]) -> Iterator[Cut]:
    placed = {index for found in reading for index in range(found.candidate.first, found.candidate.stop)}
    for is_placed, run in groupby(enumerate(phrases), lambda each: each[0] in placed):
        musical = [each for _, each in run if each.seconds_of(SUNG) + each.seconds_of(PLAYED) > each.lengths.sum() / 2]
        stretches: list[list[Phrase]] = []
        for phrase in [] if is_placed else musical:
            if not stretches or phrase.start - stretches[-1][-1].end > APART:
                stretches.append([])
            stretches[-1].append(phrase)
        for stretch in stretches:
            sung, played = (sum(phrase.seconds_of(kind) for phrase in stretch) for kind in (SUNG, PLAYED))
            if sung + played >= WORTH_LISTING:
                what = "Singing that answers no model." if sung > played else "Playing that is like no target."
                yield Cut(float(stretch[0].start), float(stretch[-1].end), "unplaced", doubt=what)


def _widened(cuts: list[Cut], seconds: float) -> list[Cut]:
    """Answers get their margins, up to a model or half way to another answer."""
    widened = []
    for place, cut in enumerate(cuts):
        start, end = cut.start, cut.end
        if cut.role == "answer":
            earliest = _limit(cuts[place - 1], cuts[place - 1].end, start) + CLEAR_OF_OTHERS if place else 0
            latest = (
                _limit(cuts[place + 1], cuts[place + 1].start, end) - CLEAR_OF_OTHERS if cuts[place + 1 :] else seconds
            )
            start, end = min(start, max(start - BEFORE, earliest)), max(end, min(end + AFTER, latest))
        widened.append(replace(cut, start=round(start, 3), end=round(min(end, seconds), 3)))
    return widened


def _limit(neighbour: Cut, its_edge: float, own_edge: float) -> float:
    return (its_edge + own_edge) / 2 if neighbour.role == "answer" else its_edge
