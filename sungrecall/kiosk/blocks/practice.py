"""A recall that is recorded and scored like any other, but does not count."""

from typing import Literal

from sungrecall.kiosk.blocks.base.melodies import MelodyBlock


class Practice(MelodyBlock):
    type: Literal["practice"]

    mode = "recall"
    is_practice = True
