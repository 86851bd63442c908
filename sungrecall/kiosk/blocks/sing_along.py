"""Sing with the melody, in headphones, after a count-in."""

from typing import Literal

from sungrecall.kiosk.blocks.base.melodies import MelodyBlock


class SingAlong(MelodyBlock):
    type: Literal["sing_along"]

    page = "sing-along"
    mode = "along"
    plays_while_recording = True
    caution = "Sing-along needs headphones, and `sungrecall calibrate` run once for these devices."
