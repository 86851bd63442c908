"""The refusal that a caller needs to tell from the others."""

from scoring.errors import InputError


class TrackChoiceError(InputError):
    """The file has no single part, tier or matrix to read. The message advises `--track`."""
