"""Questions, one to a screen, each answered by a choice, a rating, a number or text."""

import re
import unicodedata
from collections.abc import Iterator
from statistics import fmean
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from sungrecall.study.blocks.base.block import Block, BlockSettings, BlockState, Columns, Json, Step
from sungrecall.study.melodies.melody import StudyMelody
from sungrecall.study.setting_types import ONE_OR_MORE, Choice, Name, Prose, RecordingName, TomlTable, refuse_repeats
from sungrecall.study.texts import Refusal

ITEM_PREFIX = "answer:"
LONGEST_ANSWER = 2000
NUMBER = re.compile(r"-?(\d{1,15}(\.\d*)?|\.\d+)")
THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
MOST_POINTS = 11


class Rating(TomlTable):
    """A rating scale. Its `labels` are for both its ends, or for every point."""

    min: int = 1
    max: int | None = None
    labels: list[Choice] = Field(default=[], max_length=MOST_POINTS)

    @property
    def points(self) -> range:
        usual = len(self.labels) if len(self.labels) > 2 else 5
        return range(self.min, self.min + usual if self.max is None else self.max + 1)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not 2 <= self.points.stop - self.points.start <= MOST_POINTS:
            raise ValueError(f"a rating has 2 to {MOST_POINTS} points, from `min` to `max`")
        if len(self.labels) not in (0, 2, len(self.points)):
            raise ValueError(f"give `labels` for the two ends, or for all {len(self.points)} points")
        return self


class Question(TomlTable):
    name: Name
    type: Literal["choice", "number", "text", "rating"]
    text: Prose
    spoken: RecordingName | None = None
    choices: list[Choice] = Field(default=[], max_length=20)
    min: float | None = None
    max: float | None = None
    optional: bool = False
    rating: Rating | None = None
    reversed: bool = False
    scale: Annotated[list[Name], ONE_OR_MORE] = Field(default=[])
    """The summed scores that it counts towards."""

    @model_validator(mode="after")
    def _suits_its_type(self) -> Self:
        if self.type == "choice" and len(self.choices) < 2:
            raise ValueError("a choice question needs `choices`, with two or more")
        refuse_repeats(self.choices, "choices")
        if self.type != "choice" and self.choices:
            raise ValueError('`choices` needs type = "choice"')
        if self.type != "rating" and (self.rating or self.reversed or self.scale):
            raise ValueError('`rating`, `reversed` and `scale` need type = "rating"')
        if self.type == "rating" and (self.min, self.max) != (None, None):
            raise ValueError("give a rating's ends as rating = { min = 1, max = 7 }")
        refuse_repeats(self.scale, "scales")
        if self.type != "number" and (self.min, self.max) != (None, None):
            raise ValueError('`min` and `max` need type = "number"')
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`")
        return self


class Questions(Block):
    type: Literal["questions"]
    questions: list[Question] = Field(min_length=1, max_length=100)
    rating: Rating = Rating()
    """For its rating questions that have none of their own."""

    page = "questions"
    may_answer_again = True
    tables: ClassVar[dict[str, Columns]] = {
        "answers": {
            "question": ("text", "The question's name."),
            "answer": ("text", "Empty if an optional question was skipped."),
            "scored": ("int", "A rating as it is summed, after any reversal. Empty for other questions."),
        },
        "scales": {
            "scale": ("text", "A summed score's name."),
            "sum": ("int", "Of its ratings, after any reversal. Empty unless all were answered."),
            "mean": ("float", "Of those that were answered."),
            "answered": ("int", "How many were."),
            "items": ("int", "How many it has."),
        },
    }

    def names_in_study(self) -> list[tuple[str, str]]:
        return [*(("questions", each.name) for each in self.questions), *(("scales", name) for name in self._scales())]

    def spoken_paths(self) -> list[str]:
        return [*super().spoken_paths(), *(each.spoken for each in self.questions if each.spoken)]

    def spoken_for(self, step: Step) -> str | None:
        question = self._asked(step)
        return question.spoken or (self.spoken if question is self.questions[0] else None)

    def outline(self, melodies: list[StudyMelody], settings: list[BlockSettings], after_range: bool) -> list[str]:
        return [
            f"{name}: {len(items)} summed, {sum(item.reversed for item in items)} reversed"
            for name, items in self._scales().items()
        ]

    def steps(self, state: BlockState) -> Iterator[Step]:
        for item in (ITEM_PREFIX + question.name for question in self.questions):
            yield Step(self, state, item, done=item in state.responses)

    def view(self, step: Step) -> Json:
        question = self._asked(step)
        shown = question.model_dump(exclude={"rating", "reversed", "scale", "spoken"})
        if question.type == "rating":
            shown |= {"points": list(self._rating(question).points), "labels": self._rating(question).labels}
        given = step.state.responses.get(step.item)  # there is one only if they have gone back to it
        return {"question": shown, "given": "" if given is None else str(given)}

    def accept(self, step: Step, answer: bool | str) -> str | float | None:
        question = self._asked(step)
        if question.type == "rating" and str(answer) in map(str, self._rating(question).points):
            return int(answer)
        return _checked(question, str(answer))

    def answers(self, state: BlockState) -> Iterator[tuple[str, Any]]:
        for question in self.questions:
            if (item := ITEM_PREFIX + question.name) in state.responses:
                yield question.text, state.responses[item]

    def closed_questions(self) -> list[str]:
        return [question.name for question in self.questions if question.type != "text"]

    def table_rows(self, state: BlockState) -> Iterator[tuple[str, list[Any]]]:
        answers = {item.removeprefix(ITEM_PREFIX): answer for item, answer in state.responses.items()}
        scored = {each.name: self._scored(each, answers.get(each.name)) for each in self.questions}
        for name, answer in answers.items():
            yield "answers", [name, answer, scored[name]]
        for name, items in self._scales().items() if answers else ():
            given = [score for item in items if (score := scored[item.name]) is not None]
            total = sum(given) if len(given) == len(items) else None
            yield "scales", [name, total, round(fmean(given), 6) if given else None, len(given), len(items)]

    def _scales(self) -> dict[str, list[Question]]:
        names = dict.fromkeys(name for question in self.questions for name in question.scale)
        return {name: [question for question in self.questions if name in question.scale] for name in names}

    def _rating(self, question: Question) -> Rating:
        return question.rating or self.rating

    def _scored(self, question: Question, answer: Any) -> int | None:
        if question.type != "rating" or answer is None:
            return None
        points = self._rating(question).points
        return int(points[0] + points[-1] - answer if question.reversed else answer)

    def _asked(self, step: Step) -> Question:
        return next(question for question in self.questions if ITEM_PREFIX + question.name == step.item)


def _checked(question: Question, given: str) -> str | float | None:
    if question.type == "choice" and given in question.choices:
        return given
    given = given.strip()
    if not given and question.optional:
        return None
    if not given or question.type in ("choice", "rating"):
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
