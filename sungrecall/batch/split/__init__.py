"""Finds the trials in one long recording of a session. Start at `run.py`, and at `search.py` for the method."""
