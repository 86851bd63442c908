"""A recall that is recorded and scored like any other, but is left out of the participant's means."""

from typing import Literal

from sungrecall.study.blocks.base.melodies import MelodyBlock


class Practice(MelodyBlock):
    type: Literal["practice"]

    mode = "recall"
