"""A result to look at and listen to."""
