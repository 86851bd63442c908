"""Hearing a take while it is sung, and saving it. Start at `take.py`; `run.py` feeds it from a source."""
