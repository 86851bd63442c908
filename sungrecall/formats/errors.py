"""The refusals that a caller needs to tell from the others."""

from scoring.errors import InputError


class TrackChoiceError(InputError):
    """The file has no single part, tier or matrix to read. The message advises `--track`."""


class NotNotesError(InputError):
    """The file is a pitch track, or may be a recording."""
