"""Reading and writing users' files. Start at `recalls.py`, which picks the reader, or at `writers.py`."""
