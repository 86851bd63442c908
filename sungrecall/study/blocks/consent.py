"""A page that the participant must agree to. Its words are the study file's."""

from typing import ClassVar, Literal

from sungrecall.study.blocks.base.block import Block, BlockState, Columns, Declined, Json, NotAnAnswer, Step
from sungrecall.study.setting_types import Prose


class Consent(Block):
    type: Literal["consent"]
    title: Prose
    text: Prose

    page = "consent"
    asks_consent = True
    session_columns: ClassVar[Columns] = {
        "consented": ("bool", "True if they agreed in this session; empty if they were not asked.")
    }

    def view(self, step: Step) -> Json:
        return {"title": self.title, "text": self.text}

    def accept(self, step: Step, answer: bool | str) -> bool:
        if answer is False:
            raise Declined
        if answer is not True:
            raise NotAnAnswer
        return True

    def session_cells(self, state: BlockState) -> Json:
        return {"consented": True} if state.responses.get(self.type) else {}
