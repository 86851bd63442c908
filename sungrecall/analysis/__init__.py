"""From a table of trials to abilities, difficulties and a page to publish. Start at `analysis.py`, then `study.py`."""
