"""What no take can be, whoever feeds it."""

from scoring.errors import InputError
from scoring.judging.alignment import MAX_NOTES
from scoring.notes import Notes
from sungrecall.trial.conditions import Mode

LONGEST_TAKE = 3600.0
"""Seconds."""


def check_take(target: Notes, mode: Mode, **waits: float | None) -> None:
    """`waits` are in seconds, by the names of their settings."""
    if not 0 < len(target) <= MAX_NOTES:
        raise InputError(f"A target needs 1 to {MAX_NOTES:,} notes, and this one has {len(target):,}.")
    if mode == "long_note" and len(target) > 1:
        raise InputError(f"A long note needs a target of one note, such as A3, and this one has {len(target)}.")
    for name, seconds in waits.items():
        if seconds is not None and not 0 < seconds <= LONGEST_TAKE:
            what = name.replace("_", " ")
            raise InputError(f"The {what} must be above 0 and at most {LONGEST_TAKE:.0f} seconds, not {seconds:g}.")
