"""Which sung note stands for which, each note's verdict, and the jury's `overall`. Start at `diagnosis.py`."""

JUDGING = "1"
"""Names the rules that make verdicts, `correctness` and `overall`. Raise it with any change that moves one of them."""
