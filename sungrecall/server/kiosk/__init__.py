"""One person at a time, at this computer's own microphone. Start at `server.py`."""
