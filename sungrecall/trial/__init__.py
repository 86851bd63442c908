"""What a trial is, declared once in `settings.py`. `hear.py` and `judge.py` take one and its recall to a result."""
