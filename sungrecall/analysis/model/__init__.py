"""The statistics, with no files or pages in them. Start at `study_model.py`."""
