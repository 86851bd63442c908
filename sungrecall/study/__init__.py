"""A study's file, blocks, melodies, data folder and export, with no HTTP. Start at `running.py`."""
