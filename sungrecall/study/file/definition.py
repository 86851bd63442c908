"""What a study file may say, beside its blocks. Stored studies are parsed again, so settings may only be added."""

import re
from collections import defaultdict
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from sungrecall.study.blocks import AnyBlock
from sungrecall.study.blocks.base.block import Block, BlockSettings
from sungrecall.study.setting_types import ONE_OR_MORE, Name, RecordingName, refuse_repeats

REDIRECT = re.compile(r"https://[^\s/?#{}\\]+([/?#]([^\s{}]|\{id\})*)?")

SpokenText = Literal["welcome", "id_prompt", "problem", "goodbye"]


class Study(BlockSettings):
    format_version: Literal[1] = 1
    title: Annotated[str, Field(min_length=1, max_length=200)]
    language: str = Field(default="en", pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$")
    direction: Literal["ltr", "rtl"] = "ltr"
    profile: str = "standard"
    participant_ids: Literal["typed", "issued"] = "typed"
    sessions: int | None = Field(default=None, ge=1)
    idle_seconds: float = Field(default=300, ge=5, le=86_400)
    seed: int | None = Field(default=None, ge=0, lt=2**31)
    id_parameter: Annotated[list[Name], ONE_OR_MORE] = Field(default=["id", "PROLIFIC_PID"])
    completion_code: Name | None = None
    redirect: str | None = Field(default=None, max_length=2000)
    """This and the two before it are for a host."""
    spoken_texts: dict[SpokenText, RecordingName] = Field(default={})
    """The experimenter's recordings of the texts that belong to no block."""
    conditions: dict[Name, BlockSettings] = Field(default={})
    blocks: list[Annotated[AnyBlock, Field(discriminator="type")]] = Field(min_length=1, max_length=200)

    @field_validator("conditions", mode="before")
    @classmethod
    def _bare_names(cls, conditions: Any) -> Any:
        if isinstance(conditions, list) and all(isinstance(name, str | int) for name in conditions):
            refuse_repeats(names := list(map(str, conditions)), "conditions")
            return {name: {} for name in names}
        return conditions

    @field_validator("redirect")
    @classmethod
    def _safe_redirect(cls, address: str | None) -> str | None:
        if address is not None and not REDIRECT.fullmatch(address):
            raise ValueError("give an address that begins with https://. After its name, {id} stands for the ID")
        return address

    @model_validator(mode="after")
    def _blocks_agree(self) -> Self:
        refuse_repeats([block.name for block in self.blocks if block.name], "blocks")
        refuse_repeats(self.block_names, "blocks")
        claimed = defaultdict(list)
        for what, name in (claim for block in self.blocks for claim in block.names_in_study()):
            claimed[what].append(name)
        for what, names in claimed.items():
            refuse_repeats(names, what)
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

    def spoken_paths(self) -> list[str]:
        return [*self.spoken_texts.values(), *(path for block in self.blocks for path in block.spoken_paths())]

    def blocks_for(self, condition: str | None, session: int) -> dict[str, Block]:
        return {
            name: block
            for name, block in zip(self.block_names, self.blocks, strict=True)
            if (block.conditions is None or condition in block.conditions)
            and (block.sessions is None or session in block.sessions)
        }

    def offers_session(self, condition: str | None, session: int) -> bool:
        is_allowed = self.sessions is None or session <= self.sessions
        return is_allowed and bool(self.blocks_for(condition, session))

    def expects_session(self, condition: str | None, session: int) -> bool:
        """Without `sessions` anyone may come again, but only as many visits are expected as some block names."""
        expected = self.sessions or max((each for block in self.blocks for each in block.sessions or [1]), default=1)
        return session <= expected and self.offers_session(condition, session)

    def settings_for(self, condition: str | None = None, block: Block | None = None) -> BlockSettings:
        chosen: dict[str, Any] = {}
        texts: dict[str, str] = {}
        for layer in (self, self.conditions.get(condition or ""), block):
            if layer is not None:
                chosen |= {
                    name: getattr(layer, name) for name in layer.model_fields_set & set(BlockSettings.model_fields)
                }
                texts |= layer.texts
        return BlockSettings.model_validate(chosen | {"texts": texts})

    def settings_in_each_condition(self, block: Block) -> list[BlockSettings]:
        """For each condition that is given this block."""
        return [self.settings_for(condition, block) for condition in block.conditions or [*self.conditions] or [""]]


class Collection(Study):
    """What stands for the study of takes that no study file ran: those that were imported, and lessons."""

    blocks: list[Annotated[AnyBlock, Field(discriminator="type")]] = Field(default=[])
