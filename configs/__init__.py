"""Scoring profiles, melodies and studies that ship with the program."""
