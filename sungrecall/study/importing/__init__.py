"""Puts a manifest's takes into a data folder. Start at `run.py`."""
