"""How large an input may be, and the checks that every file passes before it is read."""

from pathlib import Path

from scoring.errors import InputError

MB = 1_000_000
MAX_SECONDS = 3 * 3600
MAX_NOTES = 20_000
MAX_AUDIO_BYTES = 16_000 * MB
MAX_TABLE_BYTES = 64 * MB
MAX_MIDI_BYTES = 1 * MB
MAX_ABC_BYTES = 1 * MB
MAX_MUSICXML_BYTES = 20 * MB
"""Also the limit on what a compressed score unpacks to."""
MIN_RATE, MAX_RATE = 4_000, 384_000
MAX_CHANNELS = 64


def check_file(path: Path, max_bytes: int) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Save its content to a file first.")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path} is empty.")
    if size > max_bytes:
        raise InputError(f"{path} is {size / MB:,.1f} MB. The limit for such a file is {max_bytes // MB:,} MB.")


def check_count(notes: int, source: object) -> None:
    if notes > MAX_NOTES:
        raise InputError(f"{source} has more than the limit of {MAX_NOTES:,} notes.")


def check_seconds(seconds: float, source: object) -> None:
    if seconds > MAX_SECONDS:
        raise InputError(f"{source} lasts longer than the limit of {MAX_SECONDS // 3600} hours.")
