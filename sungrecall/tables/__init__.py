"""The tidy tables that `batch` and `export` both write. Start at `trials.py`."""
