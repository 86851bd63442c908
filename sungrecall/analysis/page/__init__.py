"""study.html and its figures. Start at `page.py`."""
