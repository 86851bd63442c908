"""From the notes that were heard to the tones that were sung, as someone who knows the tune would count them."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from scoring.judging import weights
from scoring.judging.alignment import Alignment
from scoring.judging.fit import Fit, fit_pairs
from scoring.judging.joins import DECIMALS, TO_NEXT, TO_PREVIOUS, chance, join_odds
from scoring.notes import OFFSET, ONSET, PITCH, TIMES, Floats, Indices, Notes

# Seconds
LONGEST_LEAD = 0.15
"""Beyond this, a piece is no more or less likely for how it moves its note's onset."""
TOUCHING = 0.1
"""A piece that is further from its note does not lengthen it."""
SLUR_SHORT_BY, SLUR_LATE_BY = 0.06, 0.1
"""A heard note that is this much too short for a slur, or too late, loses 1 in log odds, and more by the square."""
_LEAST_SECONDS = 1e-3

LAST_NOTE_HELD = 0.5
"""The share of its last note that a slur must last for."""
NO_SCRAP = 0.45
"""The share of a target note's length from which a heard note may stand for it at any pitch."""
CLOSE_BY = 2
"""Pairs between a note that was passed over and a spare one."""
SAME_NOTE = 0.95
"""Semitones. A piece that is further off is a scoop or a fall, and does not move its note's pitch."""


@dataclass(frozen=True)
class Tone:
    """One sung note: a heard note, several joined, or a part of one."""

    onset: float
    offset: float
    pitch: float
    target: int | None
    heard: range
    certainty: float = 1
    """That it was sung as a note of its own."""

    @property
    def seconds(self) -> float:
        return self.offset - self.onset


def find_tones(target: Notes, recall: Notes, pairs: Alignment) -> tuple[list[Tone], dict[int, float]]:
    """Also gives the certainty that a target note was left out, for those that lie beside a tone."""
    fit = fit_pairs(target[pairs.target], recall[pairs.recall])
    pairs = _with_leftovers_paired(target, recall, _straightened(target, recall, pairs, fit), fit)
    due = _due_by_neighbours(target, recall, pairs, fit)
    return _part_slurs(target, _join_pieces(recall, pairs, due), due, fit)


def _straightened(target: Notes, recall: Notes, pairs: Alignment, fit: Fit) -> Alignment:
    """C C D sung as C D D has one wrong note, and not a missed C and a D in two pieces.

    So where a note is passed over close to a seeming piece, they are paired in order, if as many pitches are right.
    """
    found = np.array([(-1, -1), *zip(pairs.target, pairs.recall, strict=True), (len(target), len(recall))])
    gaps = np.diff(found, axis=0) - 1
    kept, added = np.ones(len(found), dtype=bool), []

    def right(some: Indices) -> int:
        return int(
            (np.abs(recall[some[:, 1], PITCH] - fit.key - target[some[:, 0], PITCH]) < weights.PITCH_WIDTH).sum()
        )

    for first, last in pairwise(np.flatnonzero(gaps.any(axis=1)).tolist()):
        if last - first > CLOSE_BY or (gaps[first] + gaps[last] != 1).any() or not kept[first]:
            continue
        straight = found[first] + np.arange(1, last - first + 2)[:, None]
        are_whole = _are_no_scraps(target[straight[:, 0]], recall[straight[:, 1]], fit)
        spare = found[first if gaps[first, 1] else last, 1] + 1
        may_be_a_piece = join_odds(recall, weights.PIECE)[:, spare].max() >= 0
        if are_whole and may_be_a_piece and right(straight) >= max(right(found[first + 1 : last + 1]), 1):
            kept[first + 1 : last + 1] = False
            added += straight.tolist()
    notes, sung_notes = np.array(sorted([*found[kept][1:-1].tolist(), *added]), dtype=np.intp).T
    return replace(pairs, target=notes, recall=sung_notes)


def _with_leftovers_paired(target: Notes, recall: Notes, pairs: Alignment, fit: Fit) -> Alignment:
    """Where as many notes were heard as were passed over, they were sung wrong, and are not pieces and slurs."""
    found = list(zip(pairs.target.tolist(), pairs.recall.tolist(), strict=True))
    for (note, sung), (next_note, next_sung) in pairwise([(-1, -1), *found, (len(target), len(recall))]):
        wanted, heard = target[note + 1 : next_note], recall[sung + 1 : next_sung]
        if 0 < len(wanted) == len(heard) and _are_no_scraps(wanted, heard, fit):
            found += zip(range(note + 1, next_note), range(sung + 1, next_sung), strict=True)
    notes, sung_notes = np.array(sorted(found), dtype=np.intp).T
    return replace(pairs, target=notes, recall=sung_notes)


def _are_no_scraps(wanted: Notes, heard: Notes, fit: Fit) -> bool:
    return bool((np.diff(heard[:, TIMES]) >= NO_SCRAP * fit.tempo_ratio * np.diff(wanted[:, TIMES])).all())


def _due_by_neighbours(target: Notes, recall: Notes, pairs: Alignment, fit: Fit) -> dict[int, float]:
    """For each paired target note, when the pairs on either side of it expect its onset."""
    written = fit.tempo_ratio * target[pairs.target, ONSET]
    lags = recall[pairs.recall, ONSET] - written
    around = np.concatenate([lags[:2][-1:], lags, lags[-2:][:1]])  # the first and the last go by their one neighbour
    return dict(zip(pairs.target.tolist(), (written + (around[:-2] + around[2:]) / 2).tolist(), strict=True))


def _join_pieces(recall: Notes, pairs: Alignment, due: dict[int, float]) -> list[Tone]:
    """Each unpaired note is joined to a neighbour, if it is more likely a piece of that than a note of its own."""
    stands_for = dict(zip(pairs.recall.tolist(), pairs.target.tolist(), strict=True))
    odds = join_odds(recall, weights.PIECE)
    waiting = [
        Tone(onset, offset, pitch, stands_for.get(index), range(index, index + 1))
        for index, (onset, offset, pitch) in enumerate(recall.tolist())
    ][::-1]
    tones: list[Tone] = []
    while waiting:
        tone = waiting.pop()
        lead = _lead(tone, waiting[-1], due) if waiting else 0
        back, on = odds[TO_PREVIOUS, tone.heard[0]], odds[TO_NEXT, tone.heard[-1]] + weights.LEADS_IN * lead
        if tone.target is not None:
            tones.append(tone)
        elif max(back, on) < 0:
            tones.append(replace(tone, certainty=chance(-max(back, on))))
        elif back >= on:
            tones[-1] = _with_piece(tones[-1], tone)
        else:
            waiting[-1] = _with_piece(waiting[-1], tone, begins_it=lead >= 0)
    return tones


def _lead(piece: Tone, following: Tone, due: dict[int, float]) -> float:
    """The seconds by which the piece begins nearer to where the following note was due than that note does."""
    if following.target is None or len(due) < 2:
        return 0
    nearer_by = abs(following.onset - due[following.target]) - abs(piece.onset - due[following.target])
    return round(min(max(nearer_by, -LONGEST_LEAD), LONGEST_LEAD), DECIMALS)


def _with_piece(tone: Tone, piece: Tone, *, begins_it: bool = False) -> Tone:
    first, second = sorted((tone, piece), key=lambda each: each.heard.start)
    whole = replace(tone, heard=range(first.heard.start, second.heard.stop))
    if round(second.onset - first.offset, DECIMALS) > TOUCHING:
        return whole
    whole = replace(whole, onset=first.onset) if begins_it else whole
    if abs(piece.pitch - tone.pitch) > SAME_NOTE:
        return whole
    share = piece.seconds / max(piece.seconds + tone.seconds, _LEAST_SECONDS)
    pitch = tone.pitch + share * (piece.pitch - tone.pitch)
    return replace(whole, offset=second.offset, pitch=pitch)


def _part_slurs(
    target: Notes, tones: list[Tone], due: dict[int, float], fit: Fit
) -> tuple[list[Tone], dict[int, float]]:
    """A tone is parted where it more likely holds an unpaired target note than that note was left out."""
    sung = {tone.target for tone in tones}
    odds, absent, parted = join_odds(target, weights.SLUR), dict[int, float](), []
    for tone in tones:
        if tone.target is None:
            parted.append(tone)
            continue
        held = {tone.target: 1.0}
        for way, side in ((1, TO_PREVIOUS), (-1, TO_NEXT)):
            note = tone.target + way
            while 0 <= note < len(target) and note not in sung:
                slur = target[min(note, *held) : max(note, *held) + 1]
                certainty = chance(
                    odds[side, note] + _odds_of_holding(tone, target[tone.target], due[tone.target], slur, fit)
                )
                if certainty <= 0.5:
                    absent[note] = min(absent.get(note, 1), 1 - certainty)
                    break
                held[note] = certainty
                sung.add(note)
                note += way
        parted += _parts(tone, target, held, fit) if len(held) > 1 else [tone]
    return parted, absent


def _odds_of_holding(tone: Tone, own: Floats, due: float, slur: Notes, fit: Fit) -> float:
    """The log odds, by its pitch, length and onset, that a tone holds all the `slur`, and not only its `own` note."""
    own_error, mean_error = (min(abs(tone.pitch - fit.key - pitch), 1) for pitch in (own[PITCH], _mean_pitch(slur)))
    short_by = max(fit.tempo_ratio * _least_length(slur) - tone.seconds, 0)
    slur_due = due - fit.tempo_ratio * (own[ONSET] - slur[0, ONSET])
    late_by = max(abs(tone.onset - slur_due) - abs(tone.onset - due), 0)
    misfit = (short_by / SLUR_SHORT_BY) ** 2 + (late_by / SLUR_LATE_BY) ** 2
    return float(weights.BETWEEN_PITCHES * (own_error - mean_error) - misfit)


def _parts(tone: Tone, target: Notes, held: dict[int, float], fit: Fit) -> list[Tone]:
    """Each part is as far out of tune as the whole, and they keep the target's rhythm."""
    notes = sorted(held)
    slur = target[notes]
    tempo = min(fit.tempo_ratio, tone.seconds / max(_least_length(slur), _LEAST_SECONDS))
    edges = [*(tone.onset + tempo * (slur[:, ONSET] - slur[0, ONSET])), tone.offset]
    shifts = tone.pitch - np.array([target[tone.target, PITCH], _mean_pitch(slur)])
    shift = shifts[np.abs(shifts - fit.key).round(DECIMALS).argmin()]
    return [
        Tone(edges[place], edges[place + 1], target[note, PITCH] + shift, note, tone.heard, held[note])
        for place, note in enumerate(notes)
    ]


def _least_length(slur: Notes) -> float:
    return float(slur[-1, ONSET] - slur[0, ONSET] + LAST_NOTE_HELD * (slur[-1, OFFSET] - slur[-1, ONSET]))


def _mean_pitch(slur: Notes) -> float:
    seconds = slur[:, OFFSET] - slur[:, ONSET] + _LEAST_SECONDS
    return float(seconds @ slur[:, PITCH] / seconds.sum())
