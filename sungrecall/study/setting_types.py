"""The kinds of value that a study file holds. Every table in it is checked strictly, so a slip is never guessed at."""

from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from sungrecall.formats.recalls import AUDIO_SUFFIXES
from sungrecall.trial.settings import DISTRACTORS, Accompaniment, Ending, Hearing, Playing, ProfileChanges, Request


class TomlTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class MelodySettings(TomlTable, Accompaniment, Request, ProfileChanges, Playing, Ending, Hearing):
    """Those of a trial. A study, a condition, a block and a single melody may each say, and the last of these wins."""

    show_words: bool = False
    """Whether a melody's title and lyrics are shown even though it is heard."""

    @field_validator("distractor")
    @classmethod
    def _known_distractor(cls, typed: str) -> str:
        if typed not in DISTRACTORS and not is_recording_name(typed):
            raise ValueError(f"give {', '.join(map(repr, DISTRACTORS))} or a recording, and not {typed!r}")
        return typed

    @field_validator("backing")
    @classmethod
    def _recorded_backing(cls, typed: str | None) -> str | None:
        return typed and _recording(typed)

    @property
    def distractor_file(self) -> str | None:
        return None if self.distractor in DISTRACTORS else self.distractor


def is_recording_name(typed: str) -> bool:
    return PurePosixPath(typed.replace("\\", "/")).suffix.lower() in AUDIO_SUFFIXES


def _recording(typed: str) -> str:
    if not is_recording_name(typed):
        raise ValueError(f"{typed!r} is not the name of a recording, such as model.wav")
    return typed


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _as_text(value: Any) -> Any:
    """People leave the quotes off a rating scale's choices, and off conditions called 1 and 2."""
    return str(value) if type(value) in (int, float) else value


ONE_OR_MORE = BeforeValidator(_listed)
Name = Annotated[str, Field(min_length=1, max_length=80), BeforeValidator(_as_text)]
Choice = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(_as_text)]
Prose = Annotated[str, Field(min_length=1, max_length=20_000)]
RecordingName = Annotated[str, AfterValidator(_recording)]
MelodyLength = Annotated[int, Field(ge=2, le=64)]


def refuse_repeats(names: list[str], what: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"two {what} are called {name!r}; give each a name of its own")
        seen.add(name)
