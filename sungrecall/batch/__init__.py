"""The commands that work through many files: `run.py` is batch, beside `transcripts.py` and `refit.py`."""
