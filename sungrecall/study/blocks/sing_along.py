"""Sing with the melody, after a count-in."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from scoring.errors import InputError
from sungrecall.study.blocks.base.block import BlockSettings
from sungrecall.study.blocks.base.melodies import MelodyBlock
from sungrecall.study.blocks.base.sung import USUAL
from sungrecall.study.melodies.melody import StudyMelody
from sungrecall.trial.settings import Playing

PRESENTED = [name for name in Playing.model_fields if name != "timbre"]
"""The settings of what comes before a recall, which a sing-along has no place for."""


class SingAlong(MelodyBlock):
    type: Literal["sing_along"]

    page = "sing-along"
    mode = "along"
    plays_while_recording = True
    caution = "Sing-along needs `sungrecall calibrate` run once for these devices."

    def own_settings(self, settings: BlockSettings, melody: StudyMelody) -> BlockSettings:
        """What the study or a condition says of hearings and delays is for its other blocks."""
        return super().own_settings(settings, melody).model_copy(update=USUAL.model_dump(include=set(PRESENTED)))

    def read_melodies(self, home: Path, settings: list[BlockSettings]) -> list[StudyMelody]:
        melodies = super().read_melodies(home, settings)
        for name in PRESENTED:
            if name in self.model_fields_set:
                raise InputError(f"{name}: a sing-along has its own count, and plays its melody once")
        for melody in melodies:
            if not all(version.is_transcribed for version in melody.versions):
                raise InputError(
                    f"stimulus: the notes of {melody.name} must be on its recording's clock. "
                    "Leave out its `melody`, and they are transcribed"
                )
        unused = [name for name in PRESENTED if any(name in melody.settings for melody in melodies)]
        warnings = [f"{name}: it is ignored, as a sing-along plays its melody once." for name in unused]
        return [replace(melodies[0], warnings=(*melodies[0].warnings, *warnings)), *melodies[1:]]
