"""What a participant is shown of a take. The number, the words and the picture all come from the same verdicts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scoring.judging.causes import Cause, counts_would_mislead, find_cause, phrase_to_practise
from scoring.judging.verdicts import NEAR_MISS_CENTS
from scoring.notes import CENTS_PER_SEMITONE, OCTAVE, OFFSET, ONSET, PITCH, TIMES, Floats, hz_to_midi
from sungrecall.report.summary import shown_correctness
from sungrecall.study.texts import Wording
from sungrecall.trial.result import Result

FULL_MARKS = 100
DECIMALS = 3
ENCOURAGEMENTS = ((0.85, "well_done"), (0.5, "good_try"), (0, "thanks_for_trying"))
"""From each correctness on. Our choice."""


def feedback_view(result: Result, own_texts: Mapping[str, str], language: str = "en") -> dict[str, Any]:
    """`own_texts` are those that the study replaces. What is drawn is on the target's clock and in its key."""
    words, verdicts = Wording(own_texts, language), result.diagnosis.verdicts
    score = None if result.correctness is None else marks(result.correctness)
    is_long_note = result.trial.mode == "long_note"
    cents = result.long_note_error if is_long_note else None
    in_tune = cents is not None and all(note.verdict != "wrong_pitch" for note in verdicts)
    cause = find_cause(result.target, result.attempt)
    by_chance = counts_would_mislead(result.attempt, cause)
    counted = () if by_chance else verdicts
    why_off = "" if by_chance else _why_off(result, words)
    phrase = None if cause or why_off else phrase_to_practise(result.target, result.attempt)

    if not result.sung_notes:
        lines = [words.say("score_none")]
    elif cents is not None:
        lines = [words.say("score_in_tune")] if in_tune else _out_of_tune(result, cents, words)
    else:
        lines = [
            words.say("score_text", score=score),
            "" if by_chance or (why_off and not result.correct_notes) else _tally(result, words),
            " ".join(filter(None, [why_off, *_remarks(result, cause, phrase, words)])),
        ]
    title, *body = list(filter(None, lines)) or [words.say("legend_voice")]

    named = [phrase[0], phrase[-1]] if phrase else []
    named += [cause.note] if cause and cause.note is not None else []
    return {
        "correctness": score,
        "title": title,
        "encouragement": _encouragement(result, words),
        "body": "\n\n".join(body),
        "legend": {name: words.say(f"legend_{name}") for name in ("target", "hit", "partly", "added", "voice")},
        "target": result.target.tolist(),
        "scored": [result.attempt.stretch[0], result.attempt.stretch[-1]],
        "numbered": named,
        "hits": [note.target_index for note in counted if note.verdict == "hit"],
        "partly": [note.target_index for note in counted if note.is_near_miss or note.verdict in ("early", "late")],
        "added": [] if by_chance or is_long_note else _added(result),
        "voice": _voice(result),
    }


def marks(correctness: float) -> int:
    return round(FULL_MARKS * shown_correctness(correctness))


def _out_of_tune(result: Result, cents: float, words: Wording) -> list[str]:
    if words.speaks_of_cents:
        return [
            words.say("score_sharp" if cents > 0 else "score_flat", cents=abs(round(cents))),
            words.say("score_cents"),
        ]
    little = "little_" if result.near_misses else ""
    return [words.say(f"score_{little}{'high' if cents > 0 else 'low'}")]


def _encouragement(result: Result, words: Wording) -> str:
    """It praises the try, and never says that singing was right which was not."""
    if not result.sung_notes or result.correctness is None:
        return ""
    return words.say(next(name for least, name in ENCOURAGEMENTS if result.correctness >= least))


def _why_off(result: Result, words: Wording) -> str:
    """Where the very pitches were asked for: which way the singer was from them, if that is what went wrong."""
    fit, notes = result.diagnosis.fit, result.diagnosis.verdicts
    wrong = [note.cents for note in notes if note.verdict == "wrong_pitch" and note.cents]
    if fit is None or not wrong:
        return ""
    cents = CENTS_PER_SEMITONE * (fit.key - result.diagnosis.reference)
    if abs(cents) <= result.profile.pitch_tolerance:  # their key was right, so a step was not
        if result.profile.allow_other_key or len(wrong) > 1:
            return ""
        note = next(note.target_index for note in notes if note.verdict == "wrong_pitch") or 0
        return words.say(f"match_note_{'high' if wrong[0] > 0 else 'low'}", note=note + 1)
    way, semitones = "high" if cents > 0 else "low", round(abs(cents) / CENTS_PER_SEMITONE)
    if semitones and not semitones % OCTAVE:
        return words.say(f"match_octave_{way}")
    return words.say(f"match_little_{way}" if abs(cents) <= NEAR_MISS_CENTS else f"match_{way}")


def _tally(result: Result, words: Wording) -> str:
    others = {
        "score_near": result.near_misses,
        "score_mistimed": result.mistimed_notes,
        "score_added": result.extra_notes,
    }
    counts = [words.say(name, count=count) for name, count in others.items() if count]
    right = words.say("score", hits=result.correct_notes, notes=len(result.attempt.stretch))
    return " · ".join(filter(None, [right, *counts]))


def _remarks(result: Result, cause: Cause | None, phrase: range | None, words: Wording) -> list[str]:
    remarks, stretch = [], result.attempt.stretch
    if result.attempt.renditions > 1:
        remarks.append(words.say("score_repeated"))
    if len(stretch) < len(result.target):
        remarks.append(words.say("score_part", first=stretch[0] + 1, last=stretch[-1] + 1))
    if cause:
        way = "" if cause.semitones is None else "_up" if cause.semitones > 0 else "_down"
        remarks.append(words.say(f"cause_{cause.name}{way}", note=(cause.note or 0) + 1))
    if phrase:
        remarks.append(words.say("score_practise", first=phrase[0] + 1, last=phrase[-1] + 1))
    return remarks


def _on_target_clock(result: Result, seconds: Floats) -> Floats:
    fit = result.diagnosis.fit
    return seconds if fit is None or result.trial.mode == "along" else (seconds - fit.start_offset) / fit.tempo_ratio


def _added(result: Result) -> list[list[float]]:
    diagnosis = result.diagnosis
    tones = diagnosis.tones[[note.verdict == "extra" for note in diagnosis.verdicts]]
    placed = np.column_stack([_on_target_clock(result, tones[:, TIMES]), tones[:, PITCH] - diagnosis.reference])
    return list(placed.round(DECIMALS).tolist())


def _voice(result: Result) -> list[tuple[float, float | None]]:
    """Of the rendition that was scored."""
    contour, diagnosis = result.heard.contour, result.diagnosis
    if contour is None or diagnosis.fit is None:
        return []
    time, pitch = contour.time - result.delay, hz_to_midi(np.maximum(contour.hz, 1))
    keys = np.interp(time, diagnosis.paired[:, TIMES].ravel(), diagnosis.references.repeat(2))
    for onset, offset, judged_pitch in diagnosis.tones:  # an octave that the verdict forgave is not drawn as a fault
        during = slice(*np.searchsorted(time, [onset, offset]))
        pitch[during] -= OCTAVE * np.round((pitch[during] - judged_pitch) / OCTAVE)
    frames = np.column_stack([_on_target_clock(result, time), pitch - keys, contour.hz])
    if result.attempt.renditions > 1:
        frames = frames[(time >= diagnosis.tones[0, ONSET]) & (time <= diagnosis.tones[-1, OFFSET])]
    return [(at, value if hz else None) for at, value, hz in frames.round(DECIMALS).tolist()]
