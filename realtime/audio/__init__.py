"""Sound devices: choosing, playing, capturing, and noticing what goes wrong. Start at `sources.py`."""
