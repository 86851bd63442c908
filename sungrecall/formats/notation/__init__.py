"""MIDI, MusicXML and ABC, as parts with notes. Start at `parts.py`, which picks the melody."""
