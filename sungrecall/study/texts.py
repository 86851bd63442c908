"""Every text that a participant sees, and what becomes of a study's replacements."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Annotated

import tomli_w
from babel import Locale, localedata
from pydantic import AfterValidator

from sungrecall.messages import did_you_mean

TEXTS_FILE = (files(__package__) / "texts.toml").read_text(encoding="utf-8")
DEFAULT_TEXTS: dict[str, str] = tomllib.loads(TEXTS_FILE)
BLANK = re.compile(r"\{(\w+)((?:\|[^{}|]*)*)\}")
"""{count} is a value, and {count|note|notes} the form of a word that suits it."""
PLURAL_CATEGORIES = ("zero", "one", "two", "few", "many", "other")
LANGUAGES = {"en": "English", "de": "Deutsch", "es": "Español", "fr": "Français", "zh": "简体中文", "ja": "日本語"}
TRADITIONAL_CHINESE = {"hant", "tw", "hk", "mo"}

IN_CENTS = {"score_sharp", "score_flat", "score_cents"}
IN_PLAIN_WORDS = {"score_high", "score_low", "score_little_high", "score_little_low"}
NEWER_FEEDBACK = (
    *(f"score_{name}" for name in ("near", "mistimed", "added", "repeated", "part", "practise")),
    *(name for name in DEFAULT_TEXTS if name.startswith(("cause_", "match_"))),
    *("well_done", "good_try", "thanks_for_trying"),
    *("legend_partly", "legend_added"),
)
"""What is said of a melody that the earliest studies did not say, and so have no translation of."""
WAY_OUT = ("whose_turn", "stop", "stop_question", "stop_text", "stop_now")
"""They lacked these too, but they can't be left out, so a translation without them shows them in English."""
STAND_INS = {
    **{"id_needed": "id_prompt", "it_was_me": "continue", "not_me": "back", "hear_again": "play"},
    **{"muted": "no_signal", "page_reloaded": "aborted", "wrong_speed": "fault"},
}
"""For a translation that lacks one of these texts, another that says nearly the same."""
SETTING = re.compile(r"^(\w+) = .*\n", re.MULTILINE)


@cache
def translation(language: str) -> dict[str, str]:
    """Every text, for a tag such as de-AT, if we ship its language. They are model-translated."""
    code, *more = language.lower().split("-")
    if code == "en" or code not in LANGUAGES or (code == "zh" and "hans" not in more and TRADITIONAL_CHINESE & {*more}):
        return {}
    return tomllib.loads((files(__package__) / "translations" / f"{code}.toml").read_text(encoding="utf-8"))


def filled(text: str, language: str, blanks: Mapping[str, object]) -> str:
    """
    >>> [filled("{n} {n|note|notes}", language, {"n": 0}) for language in ("en", "fr")]
    ['0 notes', '0 note']
    """

    def value(blank: re.Match[str]) -> str:
        given, forms = blanks[blank[1]], blank[2].split("|")[1:]
        return forms[min(_plural_place(float(str(given)), language), len(forms) - 1)] if forms else str(given)

    return BLANK.sub(value, text)


def _plural_place(count: float, language: str) -> int:
    code = language.lower().partition("-")[0]
    rule = Locale(code if localedata.exists(code) else "en").plural_form
    return [each for each in PLURAL_CATEGORIES if each in {*rule.tags, "other"}].index(rule(int(count)))


def with_defaults(own: Mapping[str, str], language: str = "en") -> dict[str, str]:
    """Every text for the page, in a study that replaces those in `own`."""
    stand_ins = {name: own[alike] for name, alike in STAND_INS.items() if alike in own}
    return {**DEFAULT_TEXTS, **stand_ins, **translation(language), **own}


def texts_table(own: Mapping[str, str]) -> str:
    """Every text as a study's `[texts]` table, with those in `own` in the place of ours."""

    def line(setting: re.Match[str]) -> str:
        name = setting[1]
        return tomli_w.dumps({name: own[name]}) if name in own else setting[0]

    return f"[texts]\n{SETTING.sub(line, TEXTS_FILE)}"


@dataclass(frozen=True)
class Wording:
    """What is said in a study that replaces the texts in `own`."""

    own: Mapping[str, str]
    language: str = "en"

    @property
    def left_unsaid(self) -> list[str]:
        """A study that words `score` itself may be in another language, and gets no English beside it."""
        return [name for name in NEWER_FEEDBACK if self._rewords("score") and name not in self.own]

    @property
    def left_in_english(self) -> list[str]:
        """A study that words `continue` itself may be in another language too."""
        return [name for name in WAY_OUT if self._rewords("continue") and name not in self.own]

    @property
    def speaks_of_cents(self) -> bool:
        return bool(IN_CENTS & self.own.keys()) and not IN_PLAIN_WORDS & self.own.keys()

    def say(self, name: str, **blanks: object) -> str:
        text = "" if name in self.left_unsaid else with_defaults(self.own, self.language)[name]
        return filled(text, self.language, blanks)

    def _rewords(self, name: str) -> bool:
        """Where we ship the study's language, nothing that it lacks is in English."""
        return not translation(self.language) and self.own.get(name, DEFAULT_TEXTS[name]) != DEFAULT_TEXTS[name]


class Refusal(Exception):
    """Something to tell the participant, as the name of a text."""


def _check(texts: dict[str, str]) -> dict[str, str]:
    for name, text in texts.items():
        if name not in DEFAULT_TEXTS:
            raise ValueError(f"there is no text called `{name}`.{did_you_mean(name, DEFAULT_TEXTS)}")
        offered = dict.fromkeys(blank for blank, _ in BLANK.findall(DEFAULT_TEXTS[name]))
        for blank, _ in BLANK.findall(text):
            if blank not in offered:
                choice = ", ".join(f"{{{word}}}" for word in offered) or "no blanks"
                raise ValueError(f"`{name}` can't fill in {{{blank}}}; it has {choice}")
    return texts


Texts = Annotated[dict[str, str], AfterValidator(_check)]
