"""Score a sung recall of a melody."""

__version__ = "0.1.0"
