"""Checks what a participant answered."""

import re
import unicodedata

from sungrecall.kiosk.store.sessions import Refusal
from sungrecall.kiosk.study.definition import Question

LONGEST_ANSWER = 2000
NUMBER = re.compile(r"-?(\d{1,15}(\.\d*)?|\.\d+)")
THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


def check_answer(question: Question, given: str) -> str | float | None:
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
