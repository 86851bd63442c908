"""A block's melodies, read from files or made from a seed. Start at `sources.py`."""
