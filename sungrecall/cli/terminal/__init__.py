"""All drawing in the terminal. Start at `attempts.py`, which shows a live take."""
