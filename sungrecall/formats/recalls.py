"""Telling a recording from a pitch track from notes, and reading the last two."""

import re
from pathlib import Path

from scoring.notes import Contour, Notes
from sungrecall.formats.limits import MAX_AUDIO_BYTES, check_file
from sungrecall.formats.notation.parts import choose_melody
from sungrecall.formats.notation.written import Melody
from sungrecall.formats.recordings.encoded import holds_base64
from sungrecall.formats.tabular.matlab import read_matlab
from sungrecall.formats.tabular.note_tables import read_note_table
from sungrecall.formats.tabular.praat import is_praat, read_praat
from sungrecall.formats.tabular.unread import UNREAD_TABLES, refuse_unread_format
from sungrecall.formats.tabular.workbooks import WORKBOOK_SUFFIXES

AUDIO_SUFFIXES = {
    *(".wav", ".wave", ".w64", ".rf64", ".bwf", ".aif", ".aiff", ".aifc", ".au", ".caf", ".flac", ".mp3", ".ogg"),
    *(".oga", ".opus", ".m4a", ".mp4", ".mov", ".aac", ".3gp", ".amr", ".webm", ".weba", ".mka", ".mkv", ".wma"),
}
TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".lab", ".f0", ".dat"}
MIDI_SUFFIXES = {".mid", ".midi", ".kar", ".smf", ".rmi"}
MUSICXML_SUFFIXES = {".musicxml", ".xml", ".mxl"}
KERN_SUFFIXES = {".krn", ".kern"}
SCORE_SUFFIXES = MIDI_SUFFIXES | MUSICXML_SUFFIXES | KERN_SUFFIXES | {".abc"}
TARGET_SUFFIXES = TABLE_SUFFIXES | SCORE_SUFFIXES
"""What counts as a melody in a folder of them."""
ANALYSIS_SUFFIXES = {".textgrid", ".pitchtier", ".mat"}
"""Praat's and MATLAB's files. They are read too, but in a folder they often only accompany a melody or a take."""
OPENING_BYTES = 1024
MAT_SIGNATURES = (b"MATLAB 5.0 MAT-file", b"MATLAB 7.3 MAT-file")


def read_recall(
    path: str | Path, *, columns: str | None = None, track: int | str | None = None
) -> Notes | Contour | None:
    """The file's notes (possibly none) or its pitch track. None if it can only be audio."""
    found = read_file(Path(path), columns=columns, track=track)
    return found.notes if isinstance(found, Melody) else found


def read_file(path: Path, *, columns: str | None, track: int | str | None) -> Melody | Notes | Contour | None:
    """As `read_recall`, but a score's notes come with their notation."""
    check_file(path, MAX_AUDIO_BYTES)
    suffix = path.suffix.lower()
    if suffix in AUDIO_SUFFIXES or holds_base64(path):
        return None
    if suffix in MUSICXML_SUFFIXES:
        from sungrecall.formats.notation.musicxml import musicxml_parts

        return choose_melody(musicxml_parts(path), track, path)
    if suffix == ".abc":
        from sungrecall.formats.notation.abc import abc_parts

        return choose_melody(abc_parts(path), track, path)
    with path.open("rb") as file:
        start = file.read(OPENING_BYTES)
    if suffix in MIDI_SUFFIXES or start.startswith(b"MThd"):
        from sungrecall.formats.notation.midi import midi_parts

        return choose_melody(midi_parts(path), track, path)
    if suffix in KERN_SUFFIXES or re.search(rb"(?m)^\*\*kern\b", start):
        from sungrecall.formats.notation.kern import kern_parts

        return choose_melody(kern_parts(path), track, path)
    if is_praat(start):
        return read_praat(path, track)
    is_text = b"\0" not in start
    if start.startswith(MAT_SIGNATURES) or (suffix == ".mat" and not is_text):  # `save -ascii` writes a plain table
        return read_matlab(path, columns, track)
    if is_text or suffix in TABLE_SUFFIXES | ANALYSIS_SUFFIXES | WORKBOOK_SUFFIXES | UNREAD_TABLES.keys():
        refuse_unread_format(path, start)
        return read_note_table(path, columns)
    return None
