"""The study file: what it may say, and reading it. Start at `definition.py`."""
