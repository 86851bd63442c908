"""A result to read, look at and listen to. Start at `summary.py` for the words, and `page.py` for the page."""
