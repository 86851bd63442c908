"""The piano roll, in pixels. `items.py` says what is on it, `lines.py` wraps that like text, `labels.py` finds room for
the words, and `drawing.py` gives the shapes to templates/roll.html."""
