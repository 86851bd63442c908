"""Telling a recording from any other file, whatever it is called."""

from pathlib import Path

from sungrecall.formats.recalls import ANALYSIS_SUFFIXES, AUDIO_SUFFIXES, TARGET_SUFFIXES
from sungrecall.formats.recordings.audio import can_decode
from sungrecall.formats.recordings.encoded import holds_base64

BESIDE_RECORDINGS = {".json", ".html", ".toml", ".parquet", ".md", ".pdf", ".png", ".jpg", ".xlsx", ".docx", ".zip"}
NOT_SOUND = (TARGET_SUFFIXES | ANALYSIS_SUFFIXES | BESIDE_RECORDINGS) - {".dat"}
"""FFmpeg is not asked about these, as it is slow to load. A .dat may be anything."""


def is_recording(path: Path) -> bool:
    """A usual suffix is believed, so that a damaged recording gets its error and is not passed over."""
    suffix = path.suffix.lower()
    try:
        if suffix in AUDIO_SUFFIXES or (suffix == ".txt" and path.is_file() and holds_base64(path)):
            return True
        return suffix not in NOT_SOUND and can_decode(path)
    except OSError:
        return False
