"""Which sung note stands for which, each note's verdict, and the jury's `overall`. Start at `diagnosis.py`."""
