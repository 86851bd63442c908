"""Text formats that we don't read, named so that nobody is told to mend their columns."""

import re
from pathlib import Path

from scoring.errors import InputError

AUDIO_AS_BASE64 = rb"(?:GkXf|UklGR|T2dnUw|SUQz|ZkxhQ|AAAA[A-Za-z0-9+/]{2}Z0eXB)[A-Za-z0-9+/]{50}|data:audio/\S+;base64,"
"""How WebM, WAV, Ogg, MP3, FLAC and MP4 begin once they are encoded, or a browser's data URL."""
UNREAD_FORMATS = {
    AUDIO_AS_BASE64: "holds a recording as base64 text, as jsPsych saves it. Decode that to an audio file first.",
    rb"(?ms)#BPM:.*^[:*FRG] +-?\d+ +\d+ +-?\d+": "is an UltraStar song, which is not read. Convert it to MIDI first.",
    rb"<!DOCTYPE sonic-visualiser>": "is a layer of Tony or Sonic Visualiser in XML. Export that layer as CSV.",
}


def refuse_unread_format(path: Path, start: bytes) -> None:
    for signature, cause in UNREAD_FORMATS.items():
        if re.search(signature, start):
            raise InputError(f"{path} {cause}")
