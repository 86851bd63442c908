"""What a study file may say. Stored studies are parsed again by later versions, so settings may only be added."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from sungrecall.conditions import Mode
from sungrecall.kiosk.texts import Texts


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _as_text(value: Any) -> Any:
    """People leave the quotes off a rating scale's choices, and off conditions called 1 and 2."""
    return str(value) if type(value) in (int, float) else value


ONE_OR_MORE = BeforeValidator(_listed)
Name = Annotated[str, Field(min_length=1, max_length=80), BeforeValidator(_as_text)]
Choice = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(_as_text)]
Prose = Annotated[str, Field(min_length=1, max_length=20_000)]
Length = Annotated[int, Field(ge=2, le=40)]

SCALES = {
    "major": (0, 2, 4, 5, 7, 9, 11),
    "minor": (0, 2, 3, 5, 7, 8, 10),
    "pentatonic": (0, 2, 4, 7, 9),
    "chromatic": tuple(range(12)),
}


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


def refuse_repeats(names: list[str], what: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"two {what} are called {name!r}; give each a name of its own")
        seen.add(name)


class TrialSettings(Table):
    """Set for the study, a condition or a block. The later of these wins."""

    attempts: int = Field(default=1, ge=1, le=50)
    timbre: Literal["piano", "doo", "tone"] = "piano"
    feedback: Literal["none", "after", "live"] = "after"
    time_limit: float | None = Field(default=None, ge=1, le=300)
    silence: float = Field(default=2.0, ge=0.3, le=30)
    fit_range: bool = True
    retakes: int = Field(default=2, ge=0, le=20)
    texts: Texts = {}


class Block(Table):
    name: Name | None = None
    conditions: Annotated[list[Name], Field(min_length=1), ONE_OR_MORE] | None = None
    sessions: list[Annotated[int, Field(ge=1)]] | None = Field(default=None, min_length=1)
    """Never a bare number, which may be the study's own `sessions` typed at the end of the file."""
    texts: Texts = {}


class Page(Block):
    type: Literal["consent", "instructions"]
    title: Prose
    text: Prose


class Question(Table):
    name: Name
    type: Literal["choice", "number", "text"]
    text: Prose
    choices: list[Choice] = Field(default=[], max_length=20)
    min: float | None = None
    max: float | None = None
    optional: bool = False

    @model_validator(mode="after")
    def _suits_its_type(self) -> Self:
        if self.type == "choice" and len(self.choices) < 2:
            raise ValueError("a choice question needs `choices`, with two or more")
        refuse_repeats(self.choices, "choices")
        if self.type != "choice" and self.choices:
            raise ValueError('`choices` needs type = "choice"')
        if self.type != "number" and (self.min, self.max) != (None, None):
            raise ValueError('`min` and `max` need type = "number"')
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`")
        return self


class Questions(Block):
    type: Literal["questions"]
    questions: list[Question] = Field(min_length=1, max_length=100)


class MicrophoneCheck(Block):
    type: Literal["microphone_check"]
    min_snr: float = Field(default=14, ge=0, le=60)


class RangeFinding(Block):
    type: Literal["range"]


class Generate(Table):
    seed: int
    length: list[Length] = Field(min_length=2, max_length=2)
    """The shortest and the longest. A single number stands for both."""
    count: int | None = Field(default=None, ge=1, le=500)
    """Melodies of each length."""
    largest_leap: int = Field(default=5, ge=1, le=12)
    scale: Literal["major", "minor", "pentatonic", "chromatic"] = "major"
    note_seconds: float = Field(default=0.5, ge=0.15, le=3)

    @field_validator("length", mode="before")
    @classmethod
    def _one_length(cls, length: Any) -> Any:
        if isinstance(length, str):
            raise ValueError("give a number of notes, or [shortest, longest], without quotes")
        return [length, length] if isinstance(length, int) else length

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.length[0] > self.length[1]:
            raise ValueError("`length` is [shortest, longest]")
        steps = SCALES[self.scale]
        widest = max(high - low for low, high in zip(steps, (*steps[1:], 12), strict=True))
        if self.largest_leap < widest:
            raise ValueError(f"`largest_leap` must be {widest} or more, the widest step of the {self.scale} scale")
        return self


class Success(Table):
    measure: Literal["overall", "accuracy", "f1", "recall", "proportion_correct", "opti3"]
    at_least: float = Field(gt=0, le=1)


class LongNotes(Block, TrialSettings):
    type: Literal["long_notes"]
    trials: int = Field(default=3, ge=1, le=50)
    seconds: float = Field(default=3.0, ge=1, le=10)
    order: Literal["fixed", "shuffled"] = "fixed"

    mode: ClassVar[Mode] = "long_note"


class Melodies(Block, TrialSettings):
    type: Literal["practice", "recall", "sing_along"]
    melodies: Annotated[list[str], Field(min_length=1), ONE_OR_MORE] | None = None
    folder: str | None = None
    table: str | None = None
    generate: Generate | None = None
    rhythm: Literal["original", "even"] = "original"
    note_seconds: float = Field(default=0.5, ge=0.15, le=3)
    order: Literal["fixed", "shuffled", "adaptive"] = "fixed"
    trials: int | None = Field(default=None, ge=1, le=1000)
    start_length: Length | None = None
    success: Success | None = None

    @property
    def mode(self) -> Mode:
        return "along" if self.type == "sing_along" else "recall"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(source is not None for source in (self.melodies, self.folder, self.table, self.generate)) != 1:
            raise ValueError("give exactly one of `melodies`, `folder`, `table` and `generate`")
        if self.order == "adaptive" and self.trials is None:
            raise ValueError('order = "adaptive" needs `trials`, the number of melodies to give')
        if self.order != "adaptive" and (self.start_length or self.success):
            raise ValueError('`start_length` and `success` need order = "adaptive"')
        if self.rhythm != "even" and "note_seconds" in self.model_fields_set:
            raise ValueError('`note_seconds` needs rhythm = "even"')
        return self


SungBlock = LongNotes | Melodies
AnyBlock = Page | Questions | MicrophoneCheck | RangeFinding | LongNotes | Melodies


class Study(TrialSettings):
    format_version: Literal[1] = 1
    title: Annotated[str, Field(min_length=1, max_length=200)]
    language: str = Field(default="en", pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$")
    direction: Literal["ltr", "rtl"] = "ltr"
    profile: str = "standard"
    participant_ids: Literal["typed", "issued"] = "typed"
    sessions: int | None = Field(default=None, ge=1)
    idle_seconds: float = Field(default=300, ge=5, le=86_400)
    seed: int | None = Field(default=None, ge=0, lt=2**31)
    conditions: dict[Name, TrialSettings] = {}
    blocks: list[Annotated[AnyBlock, Field(discriminator="type")]] = Field(min_length=1, max_length=200)

    @field_validator("conditions", mode="before")
    @classmethod
    def _bare_names(cls, conditions: Any) -> Any:
        if isinstance(conditions, list) and all(isinstance(name, str | int) for name in conditions):
            refuse_repeats(names := list(map(str, conditions)), "conditions")
            return {name: {} for name in names}
        return conditions

    @model_validator(mode="after")
    def _blocks_agree(self) -> Self:
        refuse_repeats([block.name for block in self.blocks if block.name], "blocks")
        refuse_repeats(self.block_names, "blocks")
        asked = [block.questions for block in self.blocks if isinstance(block, Questions)]
        refuse_repeats([question.name for questions in asked for question in questions], "questions")
        for number, block in enumerate(self.blocks, 1):
            for condition in block.conditions or ():
                if condition not in self.conditions:
                    raise ValueError(f"block {number}, conditions: {condition!r} is not among the study's `conditions`")
            if self.sessions and max(block.sessions or [0]) > self.sessions:
                raise ValueError(f"block {number}, sessions: the study has only {self.sessions} `sessions`")
        return self

    @property
    def block_names(self) -> list[str]:
        """An unnamed block goes by its type, with a number from the second on: recall, recall_2."""
        names, unnamed = [], list[str]()
        for block in self.blocks:
            if block.name is None:
                unnamed.append(block.type)
            count = unnamed.count(block.type)
            names.append(block.name or (block.type if count == 1 else f"{block.type}_{count}"))
        return names

    def blocks_for(self, condition: str | None, session: int) -> dict[str, AnyBlock]:
        return {
            name: block
            for name, block in zip(self.block_names, self.blocks, strict=True)
            if (block.conditions is None or condition in block.conditions)
            and (block.sessions is None or session in block.sessions)
        }

    def settings_for(self, condition: str | None = None, block: AnyBlock | None = None) -> TrialSettings:
        chosen: dict[str, Any] = {}
        texts: dict[str, str] = {}
        for layer in (self, self.conditions.get(condition or ""), block):
            if layer is not None:
                chosen |= {
                    name: getattr(layer, name) for name in layer.model_fields_set & set(TrialSettings.model_fields)
                }
                texts |= layer.texts
        return TrialSettings.model_validate(chosen | {"texts": texts})
