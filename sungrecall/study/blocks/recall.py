"""Hear a melody, then sing it back."""

from typing import Literal

from sungrecall.study.blocks.base.melodies import MelodyBlock


class Recall(MelodyBlock):
    type: Literal["recall"]

    mode = "recall"
