"""The steps of engraving. `score.py` completes the target's notation, `columns.py` sets the recall under it, `mei.py`
writes both out, and `render.py` draws them."""
