"""Samples in, notes out, without ever seeing the target. Start at `transcriber.py`."""
