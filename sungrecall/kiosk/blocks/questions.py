"""Questions, one to a screen, each answered by a choice, a number or text."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from sungrecall.kiosk.blocks.base.block import Block, BlockState, Columns, Json, Step
from sungrecall.kiosk.setting_types import Choice, Name, Prose, TomlTable, refuse_repeats
from sungrecall.kiosk.texts import Refusal

ITEM_PREFIX = "answer:"
LONGEST_ANSWER = 2000
NUMBER = re.compile(r"-?(\d{1,15}(\.\d*)?|\.\d+)")
THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class Question(TomlTable):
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

    page = "questions"
    may_answer_again = True
    tables: ClassVar[dict[str, Columns]] = {
        "answers": {
            "question": ("text", "The question's name."),
            "answer": ("text", "Empty if an optional question was skipped."),
        }
    }

    def names_in_study(self) -> list[tuple[str, str]]:
        return [("questions", question.name) for question in self.questions]

    def steps(self, state: BlockState) -> Iterator[Step]:
        for item in (ITEM_PREFIX + question.name for question in self.questions):
            yield Step(self, state, item, done=item in state.responses)

    def view(self, step: Step) -> Json:
        return {"question": self._asked(step).model_dump()}

    def accept(self, step: Step, answer: bool | str) -> str | float | None:
        return _checked(self._asked(step), str(answer))

    def table_rows(self, state: BlockState) -> Iterator[tuple[str, list[Any]]]:
        for item, answer in state.responses.items():
            yield "answers", [item.removeprefix(ITEM_PREFIX), answer]

    def _asked(self, step: Step) -> Question:
        return next(question for question in self.questions if ITEM_PREFIX + question.name == step.item)


def _checked(question: Question, given: str) -> str | float | None:
    if question.type == "choice" and given in question.choices:
        return given
    given = given.strip()
    if not given and question.optional:
        return None
    if not given or question.type == "choice":
        raise Refusal("answer_needed")
    if len(given) > LONGEST_ANSWER:
        raise Refusal("answer_too_long")
    return given if question.type == "text" else _number(question, unicodedata.normalize("NFKC", given))


def _number(question: Question, given: str) -> float:
    if THOUSANDS_OR_DECIMALS.fullmatch(given) or not NUMBER.fullmatch(given := given.replace(",", ".")):
        raise Refusal("answer_number")
    number = float(given)
    if question.min is not None and number < question.min:
        raise Refusal("answer_too_low")
    if question.max is not None and number > question.max:
        raise Refusal("answer_too_high")
    return int(number) if number.is_integer() else number
