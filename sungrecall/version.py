"""The package's version, below all that states it."""

__version__ = "0.2.0"
