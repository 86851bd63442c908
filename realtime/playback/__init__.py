"""Takes a sound that was played out of what a microphone recorded. Start at `remover.py`."""
