"""Sounds that we make: the stimuli in `stimuli.py`, and the synthetic singer in `singer.py`."""

from typing import Literal

Timbre = Literal["piano", "doo", "tone"]
