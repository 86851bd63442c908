"""Was a note added? A heard note that stands for no target note may be only a piece of its neighbour.

It may be the rest of a held note that was cut in two, a scoop, or a scrap too short to be a note. Evidence is in log
odds that it is a note of its own. The numbers are our own choices, made on the recordings that docs/judging.md names.
"""

import math
from dataclasses import replace
from itertools import pairwise

from scoring.judging.tones import Tone, chance
from scoring.notes import Floats

_SCRAP_SECONDS, _PER_LOG_SECONDS = 0.115, 6.0  # at this length, a sound is as likely a scrap as a note
_USUAL_STRENGTH, _PER_STRENGTH = 0.75, 5.0
_PIECE_SECONDS, _PER_LOG_PIECE, _MOST_FOR_LENGTH = 0.13, 2.2, 1.6
_SAME_PITCH, _PER_SEMITONE, _PLAINLY_OTHER = 0.95, 3.0, 1.6  # semitones
_PER_SECOND_APART, _PLAINLY_APART = 12.0, 0.25
_JOINED = 0.1  # seconds; a scrap that is further off is no part of the tone's length
_IN_TUNE, _WIDEST_SCOOP = 0.5, 2.5  # semitones
_LONGEST_SCOOP, _SCOOP_CERTAINTY = 0.3, 0.7


def piece_chances(tones: list[Tone]) -> list[float]:
    """Before any is paired: the chance that each tone is a scrap, or more of the one before."""
    from_before = [math.inf, *(_is_apart(first, second, second.seconds) for first, second in pairwise(tones))]
    return [chance(-min(apart, _is_no_scrap(tone))) for tone, apart in zip(tones, from_before, strict=True)]


def join_pieces(tones: list[Tone]) -> tuple[list[Tone], dict[int, float]]:
    """The tones with each piece joined to its neighbour, and by heard note, the chance that it was only a piece."""
    joined: list[Tone] = []
    waiting = tones[::-1]
    pieces: dict[int, float] = {}
    while waiting:
        tone = waiting.pop()
        if tone.target is not None or not (joined or waiting):
            joined.append(tone)
            continue
        from_before = _is_apart(joined[-1], tone, tone.seconds) if joined else math.inf
        from_after = _is_apart(tone, waiting[-1], tone.seconds) if waiting else math.inf
        own_note = min(from_before, from_after, _is_no_scrap(tone))
        if own_note > 0:
            joined.append(replace(tone, certainty=chance(own_note)))
            continue
        pieces |= dict.fromkeys(tone.heard, chance(-own_note))
        side = joined if from_before <= from_after else waiting
        side[-1] = _with_piece(side[-1], tone)
    return joined, pieces


def claim_extras(wanted: Floats, tones: list[Tone]) -> list[Tone]:
    """Give an unpaired tone to a target note at its pitch that has none, or only the scoop that led up to it.

    `wanted` is each target note's pitch in the singer's key.
    """
    claimed = tones[:1]
    for place, tone in enumerate(tones[1:], 1):
        before = claimed[-1]
        if tone.target is None and before.target is not None:
            following = next((later.target for later in tones[place:] if later.target is not None), 0)
            if _is_scoop(before, tone, wanted[before.target]):
                tone = replace(_with_piece(tone, claimed.pop()), onset=before.onset, target=before.target)
                tone = replace(tone, strength=before.strength, certainty=_SCOOP_CERTAINTY)
            elif before.target + 1 < following and abs(tone.pitch - wanted[before.target + 1]) < _SAME_PITCH:
                tone = replace(tone, target=before.target + 1)
        claimed.append(tone)
    return claimed


def _is_scoop(first: Tone, second: Tone, wanted: float) -> bool:
    arrives = abs(second.pitch - wanted) < _IN_TUNE < abs(first.pitch - wanted) < _WIDEST_SCOOP
    return arrives and second.onset - first.offset < _JOINED and first.seconds < _LONGEST_SCOOP


def _is_no_scrap(tone: Tone) -> float:
    """The log odds that a sound is long and plain enough to be a note."""
    length = _PER_LOG_SECONDS * math.log(max(tone.seconds, 1e-3) / _SCRAP_SECONDS)
    return length + _PER_STRENGTH * (tone.strength - _USUAL_STRENGTH)


def _is_apart(first: Tone, second: Tone, seconds: float) -> float:
    """The log odds that two neighbours are two notes. `seconds` is the length of the one in question."""
    length = min(_PER_LOG_PIECE * math.log(max(seconds, 1e-3) / _PIECE_SECONDS), _MOST_FOR_LENGTH)
    attack = _PER_STRENGTH * (second.strength - _USUAL_STRENGTH)
    step = _PER_SEMITONE * (min(abs(second.pitch - first.pitch), _PLAINLY_OTHER) - _SAME_PITCH)
    silence = _PER_SECOND_APART * min(second.onset - first.offset, _PLAINLY_APART)
    return length + attack + step + silence


def _with_piece(host: Tone, piece: Tone) -> Tone:
    """A piece at the host's pitch becomes part of it. A scoop, a fall or a scrap leaves its pitch and times alone."""
    first, second = sorted((host, piece), key=lambda tone: tone.heard.start)
    whole = replace(host, heard=range(first.heard.start, second.heard.stop))
    if abs(piece.pitch - host.pitch) > _SAME_PITCH or second.onset - first.offset > _JOINED:
        return whole
    share = piece.seconds / max(piece.seconds + host.seconds, 1e-3)
    pitch = host.pitch + share * (piece.pitch - host.pitch)
    return replace(whole, onset=first.onset, offset=second.offset, pitch=pitch, strength=first.strength)
