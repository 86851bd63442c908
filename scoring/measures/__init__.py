"""One published or descriptive measure a file, with its definition and paper. Start at the one that you want.

Most files bear their field's name. These hold a family of fields:

    accuracy.py         hits, misses, false_alarms, accuracy, precision, recall, f1 and their kin
    matching.py         onset_*, offset_* and fitted_*: the ±50 ms rules
    singing.py          note_*, interval_*, relative_* and within_50_cents
    note_counts.py      sung_notes, correct_notes and the other counts, attempted, alignment_strength
    key_and_tempo.py    start_offset, tempo_ratio, octave_shift, transposition, tuning_offset, drift
    melody_features.py  the target_* columns of a table

`similarity.py` sets up opti3, its three parts and pmi as a profile asks. A `target` or `recall` of type `Notes` is an
(n, 3) matrix of onset and offset in seconds, and MIDI pitch. A measure that is undefined is None or is left out.
"""
