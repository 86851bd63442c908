"""A data folder written out as tables and recordings. Start at `folder.py`."""
