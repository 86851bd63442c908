"""Scoring a whole study, and the tables that come of it."""
