"""How a melody is given. A study, a condition, a block and a single melody may each say, and the last of these wins."""

from pathlib import PurePosixPath
from typing import Annotated, cast, get_args

from pydantic import AfterValidator, Field

from realtime.synth.stimuli import Timbre
from sungrecall.formats.recalls import AUDIO_SUFFIXES
from sungrecall.live import presentation
from sungrecall.live.presentation import AT_ONCE, BuiltInDistractor, Presentation
from sungrecall.live.recorded import RecordedSound
from sungrecall.study.setting_types import TomlTable
from sungrecall.trial.conditions import MustMatch

NO_DISTRACTOR = "none"
DISTRACTORS = (*get_args(BuiltInDistractor), NO_DISTRACTOR)
PRESENTED = ("hearings", "gap", "delay", "distractor", "start_note", "metronome")
"""The settings of what comes before a recall, which a sing-along has no place for."""


def is_recording_name(typed: str) -> bool:
    return PurePosixPath(typed.replace("\\", "/")).suffix.lower() in AUDIO_SUFFIXES


def _recording(typed: str) -> str:
    if not is_recording_name(typed):
        raise ValueError(f"{typed!r} is not the name of a recording, such as model.wav")
    return typed


def _distractor(typed: str) -> str:
    if typed not in DISTRACTORS and not is_recording_name(typed):
        raise ValueError(f"give {', '.join(map(repr, DISTRACTORS))} or a recording, and not {typed!r}")
    return typed


def _metronome(bpm: float) -> float:
    if bpm and not presentation.SLOWEST_BPM <= bpm <= presentation.FASTEST_BPM:
        raise ValueError(f"give {presentation.SLOWEST_BPM} to {presentation.FASTEST_BPM} beats a minute, or 0 for none")
    return bpm


RecordingName = Annotated[str, AfterValidator(_recording)]


class Playing(TomlTable):
    timbre: Timbre = "piano"
    time_limit: float | None = Field(default=None, ge=1, le=300)
    hearings: int = Field(default=AT_ONCE.hearings, ge=0, le=presentation.MOST_HEARINGS)
    gap: float = Field(default=AT_ONCE.gap, ge=0, le=presentation.LONGEST_GAP)
    delay: float = Field(default=AT_ONCE.delay, ge=0, le=presentation.LONGEST_DELAY)
    distractor: Annotated[str, AfterValidator(_distractor)] = NO_DISTRACTOR
    start_note: bool = AT_ONCE.start_note
    metronome: Annotated[float, AfterValidator(_metronome)] = 0
    must_match: MustMatch | None = None
    show_words: bool = False
    """Whether a melody's title and lyrics are shown even though it is heard."""

    @property
    def distractor_file(self) -> str | None:
        return None if self.distractor in DISTRACTORS else self.distractor

    def presentation(self, recorded_distractor: RecordedSound | None = None, seed: int = 0) -> Presentation:
        """It raises `InputError` if the settings don't go together."""
        is_built_in = self.distractor in get_args(BuiltInDistractor)
        distractor = cast(BuiltInDistractor, self.distractor) if is_built_in else recorded_distractor
        metronome = self.metronome or None
        return Presentation(self.hearings, self.gap, self.delay, distractor, self.start_note, metronome, seed)
