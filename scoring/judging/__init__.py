"""Which sung note stands for which, each note's verdict, `correctness` and `overall`. Start at `diagnosis.py`.

Judging sees the notes and nothing else, so a take gets the same scores as audio and as the notes heard in it.
"""

JUDGING = "2"
"""Names the rules that make verdicts, `correctness` and `overall`. Raise it with any change that moves one of them."""
