"""Match a pitch, an interval or a short pattern, in the key that was played."""

from typing import Literal

import numpy as np

from sungrecall.kiosk.blocks.base.block import BlockState
from sungrecall.kiosk.blocks.base.melodies import MelodyBlock
from sungrecall.kiosk.melodies.melody import Melody


class Matching(MelodyBlock):
    type: Literal["matching"]

    mode = "recall"
    usual_match = "key"

    def transposition(self, state: BlockState, melody: Melody) -> int:
        """The whole block moves as one. Centred one by one, all its single notes would be the same note."""
        return super().transposition(state, Melody("", np.concatenate([each.notes for each in state.melodies])))
