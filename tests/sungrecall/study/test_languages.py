import re
import tomllib

import pytest

import sungrecall
from sungrecall.formats.inline import builtin_melodies, parse_inline
from sungrecall.report.note_names import NoteNames
from sungrecall.report.staves.spelling import KeySignature
from sungrecall.server.app import PAGES
from sungrecall.server.studio.routes import studio_texts
from sungrecall.study.feedback import feedback_view
from sungrecall.study.lessons.troubles import INTERVALS
from sungrecall.study.texts import BLANK, DEFAULT_TEXTS, LANGUAGES, filled, translation
from tests.sungrecall.server.harness import voice

OTHERS = sorted(set(LANGUAGES) - {"en"})


def blanks(texts):
    return {name: {blank for blank, _ in BLANK.findall(text)} for name, text in texts.items()}


@pytest.mark.parametrize("language", OTHERS)
def test_each_language_has_every_text_with_its_blanks(language):
    assert blanks(translation(language)) == blanks(DEFAULT_TEXTS)
    own, english = (
        tomllib.loads((PAGES.parent / f"studio/texts/{each}.toml").read_text("utf-8")) for each in (language, "en")
    )
    assert blanks(own) == blanks(english)


def test_every_text_that_the_studio_asks_for_exists():
    scripts = "".join(path.read_text("utf-8") for path in (PAGES / "studio").glob("*.js"))
    asked = set(re.findall(r'\btext\("(\w+)"', scripts)) | {
        f"melody_{name.replace('-', '_')}" for name in builtin_melodies()
    }
    asked |= {f"trouble_{way}_{size}" for way in ("rising", "falling") for size in INTERVALS[1:]}
    assert len(asked) > 60 and asked <= set(studio_texts("en"))


@pytest.mark.parametrize(
    ("language", "sung", "tally"),
    [
        ("de", "C4 E4 G4", "3 von 3 Tönen waren richtig"),
        ("de-AT", "C4", "1 von 1 Ton war richtig"),
        ("es", "C4", "1 de 1 nota fue correcta"),
        ("fr", "C4 E4 G4", "3 notes justes sur 3"),
        ("ja", "C4", "1 音中 1 音が正確でした"),
        ("zh-TW", "C4", "1 of 1 note was right"),
    ],
)
def test_feedback_has_the_right_plural(language, sung, tally):
    assert feedback_view(sungrecall.score(sung, sungrecall.melody(sung)), {}, language)["body"] == tally


def test_a_page_fills_a_text_as_the_server_does(chromium_page):
    script = (PAGES / "common/wording.js").read_text("utf-8").replace("export ", "")
    counts, text = [0, 1, 2, 5, 21, 1_000_000], "{n} {n|a|b|c}"
    for language in (*LANGUAGES, "pl", "ru", "xx"):
        chromium_page.evaluate(f"document.documentElement.lang = '{language}'")
        run = f"(counts) => {{ {script}; return counts.map((n) => filled('{text}', {{ n }})); }}"
        assert chromium_page.evaluate(run, counts) == [filled(text, language, {"n": count}) for count in counts]


def test_a_study_in_a_shipped_language_needs_no_texts_and_keeps_those_that_it_has(lab):
    kiosk = lab('language = "de"\n[texts]\ncontinue = "Los"\n[[blocks]]\ntype = "recall"\nmelodies = ["C4 E4"]')
    person = kiosk.arrive("p")
    assert [person.step()["texts"][name] for name in ("continue", "back")] == ["Los", "Zurück"]
    assert "2 von 2 Tönen" in kiosk.perform(person, voice("C4 E4"))["feedback"]["body"]


@pytest.mark.parametrize(
    ("custom", "names", "typed"),
    [
        ("letters", "D F♯ B B♭ E♭", "c f# B3 bb3:2 C'"),
        ("german", "D Fis H B Es", "c Fis H3 B3:2 C5"),
        ("fixed_do", "re fa♯ si si♭ mi♭", "do fa# si3 sib3:2 do'"),
        ("movable_do", "do mi la le ra", "do fi ti3 te3:2 do'"),
        ("numbers", "1 3 6 ♭6 ♭2", "1 #4 59 Bb3:2 1'"),
    ],
)
def test_notes_are_named_and_typed_by_custom(custom, names, typed):
    own = NoteNames(custom)
    assert [own.of(spelling, KeySignature(2)) for spelling in (2, 6, 5, -2, -3)] == names.split()
    assert (
        parse_inline(" ".join(map(own.as_letters, typed.split()))).tolist()
        == parse_inline("C4 F#4 B3 Bb3:2 C5").tolist()
    )
