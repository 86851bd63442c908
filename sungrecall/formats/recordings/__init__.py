"""Sound files of any kind, as blocks of samples. Start at `audio.py`."""
