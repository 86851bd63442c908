"""The sounds that were not singing, in plain words."""

from collections import defaultdict
from collections.abc import Sequence

from realtime.hearing.transcription import LeftOut
from sungrecall.trial.flags import explain

SOUNDS = {"speech": "speech", "instrument": "an instrument", "noise": "noise", "another_voice": "another voice"}
TIMED = 3
"""The most stretches of one sound whose times are given."""
TOLD_WITH_THE_SOUNDS = ("sounds_left_out", "no_singing", "only_instrument")
HOW_TO_KEEP = "If that was the recall, --any-sound keeps it (any_sound in Python or a study)."


def explain_heard(flags: Sequence[str], left_out: Sequence[LeftOut], *, sung: bool) -> list[str]:
    """Sentences for what was left out, and for each flag that they don't cover. `sung` is whether a note was kept."""
    if not left_out:
        return [explain(flag) for flag in flags]
    sentences = [tell_left_out(left_out) if sung else f"No singing was found, only {_describe(left_out)}."]
    if not sung or any(stretch.sound == "instrument" for stretch in left_out):
        sentences.append(HOW_TO_KEEP)
    return sentences + [explain(flag) for flag in flags if flag not in TOLD_WITH_THE_SOUNDS]


def tell_left_out(left_out: Sequence[LeftOut]) -> str:
    return f"Left out as not singing: {_describe(left_out)}."


def _describe(left_out: Sequence[LeftOut]) -> str:
    """Each sound with its times, in the order in which the sounds were first heard.

    >>> _describe([LeftOut(0.2, 1.8, "speech"), LeftOut(2, 5.14, "instrument"), LeftOut(9, 9.5, "speech")])
    'speech at 0.2 to 1.8 s and 9.0 to 9.5 s; an instrument at 2.0 to 5.1 s'
    """
    by_sound = defaultdict(list)
    for stretch in left_out:
        by_sound[stretch.sound].append(stretch)
    return "; ".join(f"{SOUNDS[sound]} {_when(stretches)}" for sound, stretches in by_sound.items())


def _when(stretches: Sequence[LeftOut]) -> str:
    if len(stretches) > TIMED:
        return f"in {len(stretches)} stretches, {sum(each.end - each.start for each in stretches):.1f} s in all"
    *earlier, last = (f"{each.start:.1f} to {each.end:.1f} s" for each in stretches)
    return f"at {', '.join(earlier)} and {last}" if earlier else f"at {last}"
