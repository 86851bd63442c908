"""How large an input may be, and the checks that every file passes before it is read."""

from pathlib import Path

from scoring.errors import InputError

MB = 1_000_000
MAX_SECONDS = 3 * 3600
MAX_NOTES = 20_000
MAX_AUDIO_BYTES = 16_000 * MB
MAX_BASE64_BYTES = 500 * MB
"""Of a recording as text, or of a jsPsych export with recordings in it."""
MAX_TABLE_BYTES = 64 * MB
MAX_UNPACKED_WORKBOOK_BYTES = 200 * MB
MAX_MIDI_BYTES = 1 * MB
MAX_ABC_BYTES = 1 * MB
MAX_MUSICXML_BYTES = 20 * MB
"""Also the limit on what a compressed score unpacks to."""
MAX_XML_ELEMENTS = 1_000_000
"""Also the limit on attributes. Notation programs write about 700,000 elements in 20 MB."""
MAX_WRITTEN = 200_000
"""Notes, rests and bars in all the parts of a score. Notation programs write about 90,000 in 20 MB."""
MAX_PLAYED = 400_000
"""Notes, tempo marks and bars in all the parts of a score, with its repeats played."""
MAX_VOICE_NOTES = 2 * MAX_NOTES
"""In one written voice, or one channel of a MIDI track, before ties and chords are reduced to a melody."""
MAX_PARTS = 2_000
MAX_ABC_LINES = 150_000
"""A tunebook of 1 MB has about 30,000."""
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


def check_limit(count: int, limit: int, things: str, source: object) -> None:
    if count > limit:
        raise InputError(f"{source} has more than the limit of {limit:,} {things}.")


def check_count(notes: int, source: object) -> None:
    check_limit(notes, MAX_NOTES, "notes", source)


def check_seconds(seconds: float, source: object) -> None:
    if seconds > MAX_SECONDS:
        raise InputError(f"{source} lasts longer than the limit of {MAX_SECONDS // 3600} hours.")
