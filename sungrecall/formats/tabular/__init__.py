"""Note tables and pitch tracks, as text or from Praat and MATLAB, and manifests. Start at `note_tables.py`."""
