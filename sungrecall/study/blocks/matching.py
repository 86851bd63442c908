"""Match a pitch, an interval or a short pattern, in the key that was played."""

from typing import Literal

import numpy as np

from sungrecall.study.blocks.base.block import BlockState
from sungrecall.study.blocks.base.melodies import MelodyBlock
from sungrecall.study.melodies.melody import StudyMelody


class Matching(MelodyBlock):
    type: Literal["matching"]

    mode = "recall"
    usual_match = "key"

    def transposition(self, state: BlockState, melody: StudyMelody) -> int:
        """The whole block moves as one. Centred one by one, all its single notes would be the same note."""
        return super().transposition(state, StudyMelody("", np.concatenate([each.notes for each in state.melodies])))
