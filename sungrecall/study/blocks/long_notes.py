"""Single notes to match and hold. They are chosen within the singer's range, and so are never transposed."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from scoring.notes import midi_to_name
from sungrecall.study.blocks.base.block import BlockSettings, BlockState
from sungrecall.study.blocks.base.sung import SungBlock, outline_settings, shuffled
from sungrecall.study.melodies.melody import StudyMelody

MIDDLE_RANGE = (55.0, 67.0)
"""G3 to G4: where the notes lie if the singer's range was never measured."""


class LongNotes(SungBlock):
    type: Literal["long_notes"]
    trials: int = Field(default=3, ge=1, le=50)
    seconds: float = Field(default=3.0, ge=1, le=10)
    order: Literal["fixed", "shuffled"] = "fixed"

    mode = "long_note"

    @property
    def order_given(self) -> str:
        return self.order

    def transposition(self, state: BlockState, melody: StudyMelody) -> int:
        return 0

    def read_melodies(self, home: Path, settings: list[BlockSettings]) -> list[StudyMelody]:
        self.check_playable([StudyMelody("each note", np.array([[0, self.seconds, MIDDLE_RANGE[0]]]))], settings)
        return []

    def outline(self, melodies: list[StudyMelody], settings: list[BlockSettings], after_range: bool) -> list[str]:
        return [f"trials: {self.trials}", *outline_settings(self, melodies, settings)]

    def trial_melodies(self, state: BlockState) -> list[StudyMelody]:
        """Whole semitones spread evenly through the range, short of its ends."""
        low, high = state.vocal_range or MIDDLE_RANGE
        pitches = np.linspace(low, high, self.trials + 2)[1:-1].round()
        melodies = [StudyMelody(midi_to_name(pitch), np.array([[0, self.seconds, pitch]])) for pitch in pitches]
        return melodies if self.order == "fixed" else shuffled(melodies, state)
