"""Telling a recording from any other file, whatever it is called."""

from pathlib import Path

from scoring.errors import InputError
from sungrecall.formats.audio import open_audio
from sungrecall.formats.recalls import AUDIO_SUFFIXES, TARGET_SUFFIXES

NEVER_SOUND = {".json", ".html", ".toml", ".parquet", ".md", ".pdf", ".png", ".jpg", ".xlsx", ".docx", ".zip"}
"""What often lies beside recordings. FFmpeg is not asked about these, as it is slow to load."""


def is_recording(path: Path) -> bool:
    """A usual suffix is believed, so that a damaged recording gets its error and is not passed over."""
    suffix = path.suffix.lower()
    if suffix in AUDIO_SUFFIXES | TARGET_SUFFIXES | NEVER_SOUND:
        return suffix in AUDIO_SUFFIXES
    try:
        with open_audio(path):
            return True
    except (InputError, OSError):
        return False
