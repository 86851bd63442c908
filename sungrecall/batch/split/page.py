"""The page on which a session's cuts are heard and corrected. It needs no server."""

import base64
from collections.abc import Sequence
from dataclasses import asdict
from urllib.parse import quote

import numpy as np
from jinja2 import ChoiceLoader, PackageLoader

from sungrecall.batch.split.cuts import Cut
from sungrecall.batch.split.materials import Materials
from sungrecall.batch.split.sound import LEVELS_A_SECOND, SessionSound
from sungrecall.report.page import templates

LISTENING_COPY = ".listen.wav"
"""The page plays this, since a browser can't seek exactly in every format, or play them all. An hour is 115 MB."""
FULL_HEIGHT_PERCENTILE = 99


def session_page(name: str, cuts: Sequence[Cut], materials: Materials, sound: SessionSound) -> str:
    levels = np.sqrt(sound.levels())  # so that soft singing still shows
    heights = (levels / (np.percentile(levels, FULL_HEIGHT_PERCENTILE) or 1)).clip(0, 1)
    session = {
        "name": name,
        "seconds": sound.seconds,
        "cuts": list(map(asdict, cuts)),
        "targets": {
            target: (notes - notes[0, 0] * np.array([1, 1, 0])).round(2).tolist()
            for target, notes in materials.notes.items()
        },
        "levels": base64.b64encode((np.iinfo(np.uint8).max * heights).astype(np.uint8).tobytes()).decode(),
        "levels_a_second": LEVELS_A_SECOND,
    }
    loader = ChoiceLoader([PackageLoader("sungrecall.batch.split"), PackageLoader("sungrecall.report")])
    template = templates().overlay(loader=loader).get_template("session.html")
    return template.render(session=session, audio=quote(name + LISTENING_COPY, errors="surrogateescape"))
