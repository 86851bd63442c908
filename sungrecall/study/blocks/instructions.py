"""A page to read."""

from typing import Literal

from sungrecall.study.blocks.base.block import Block, Json, NotAnAnswer, Step
from sungrecall.study.setting_types import Prose


class Instructions(Block):
    type: Literal["instructions"]
    title: Prose
    text: Prose

    page = "instructions"

    def view(self, step: Step) -> Json:
        return {"title": self.title, "text": self.text}

    def accept(self, step: Step, answer: bool | str) -> bool:
        if answer is not True:
            raise NotAnAnswer
        return True
