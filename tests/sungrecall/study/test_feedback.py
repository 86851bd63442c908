import re
from typing import get_args

import numpy as np
import pytest

import sungrecall
from scoring.judging.causes import CauseName
from sungrecall.study.feedback import feedback_view
from sungrecall.study.texts import DEFAULT_TEXTS, IN_PLAIN_WORDS, NEWER_FEEDBACK, WAY_OUT

SCALE = "C4 D4 E4 F4 G4 A4 B4"
TWINKLE = sungrecall.melody("twinkle")
OFF_BEAT = sungrecall.melody(SCALE) + np.outer(np.arange(7) == 3, [0.2, 0, 0])
RELEASED_TEXTS = [name for name in DEFAULT_TEXTS if name not in {*NEWER_FEEDBACK, *IN_PLAIN_WORDS, *WAY_OUT}]
IN_GREEK = {name: " ".join(["λ", *re.findall(r"\{\w+\}", DEFAULT_TEXTS[name])]) for name in RELEASED_TEXTS}
"""A whole translation, as it was made for commit d8c716f."""


def shown(target, recall, texts=None, **options):
    recall = sungrecall.melody(recall) if isinstance(recall, str) else recall
    return feedback_view(sungrecall.score(target, recall, **options), texts or {})


def twinkle_with(pitches):
    return np.column_stack([TWINKLE[:, :2], np.broadcast_to(pitches, len(TWINKLE))])


@pytest.mark.parametrize(
    ("recall", "marks", "tally", "hits", "partly", "added"),
    [
        (SCALE, 100, "7 of 7 notes were right", 7, [], 0),
        ("C4 D4 E4 F4 A#4 A4 B4", 86, "6 of 7 notes were right", 6, [], 0),
        ("C4 D4 E4 F4 G#4 A4 B4", 93, "6 of 7 notes were right · 1 nearly right", 6, [4], 0),
        (OFF_BEAT, 96, "6 of 7 notes were right · 1 early or late", 6, [3], 0),
        (f"{SCALE} E4", 88, "7 of 7 notes were right · 1 added", 7, [], 1),
    ],
)
def test_the_number_the_words_and_the_picture_agree(recall, marks, tally, hits, partly, added):
    view = shown(SCALE, recall)
    assert (view["correctness"], view["title"], view["body"]) == (marks, f"{marks} out of 100", tally)
    assert (len(view["hits"]), view["partly"], len(view["added"])) == (hits, partly, added)


PITCHES = TWINKLE[:, 2]
CAUSES = {
    "cause_one_pitch": twinkle_with(60),
    "cause_another_tune": twinkle_with([72, 61, 70, 59, 66, 73, 62, 58, 71, 60, 68, 75, 57, 69]),
    "cause_minor": twinkle_with(PITCHES - np.isin(PITCHES, [64, 69])),
    "cause_slip_down": twinkle_with(PITCHES - (np.arange(14) >= 7)),
    "cause_slip_up": twinkle_with(PITCHES + (np.arange(14) >= 7)),
    "cause_drift_down": twinkle_with(PITCHES - 0.3 * TWINKLE[:, 0]),
    "cause_narrow": twinkle_with(60 + 0.7 * (PITCHES - 60)),
    "cause_wide": twinkle_with(60 + 1.3 * (PITCHES - 60)),
    "score_repeated": np.concatenate([TWINKLE, TWINKLE + np.array([12, 12, 0])]),
}


@pytest.mark.parametrize("text", CAUSES)
def test_the_cause_is_named(text):
    assert DEFAULT_TEXTS[text].format(note=8) in shown(TWINKLE, CAUSES[text])["body"]


def test_every_cause_has_a_text():
    worded = {re.sub(r"^cause_|_up$|_down$", "", name) for name in DEFAULT_TEXTS if name.startswith("cause_")}
    assert worded == set(get_args(CauseName))


@pytest.mark.parametrize("text", ["cause_one_pitch", "cause_another_tune"])
def test_notes_that_are_right_by_chance_are_neither_counted_nor_coloured(text):
    view = shown(TWINKLE, CAUSES[text])
    assert (view["body"], view["hits"], view["partly"]) == (DEFAULT_TEXTS[text], [], [])


def test_the_phrase_to_practise_is_named_and_numbered_in_the_picture():
    view = shown(TWINKLE, twinkle_with(PITCHES + 3 * np.isin(np.arange(14), [8, 11])))
    assert view["body"].endswith("The part to practise is notes 8 to 14.")
    assert view["numbered"] == [7, 13]


def test_a_partial_recall_counts_only_the_part_that_is_scored():
    profile = sungrecall.load_profile("standard").model_copy(update={"allow_partial": True})
    view = shown(TWINKLE, TWINKLE[:7], profile=profile)
    assert (view["correctness"], view["scored"]) == (100, [0, 6])
    assert view["body"] == "7 of 7 notes were right\n\nThe score is for notes 1 to 7."


@pytest.mark.parametrize(
    ("semitones", "title"),
    [(0.3, "in tune"), (0.8, "a little high"), (-0.8, "a little low"), (7, "too high"), (-3, "too low")],
)
def test_a_long_note_is_told_without_cents(semitones, title):
    view = shown("C4:4", np.array([[0, 2, 60 + semitones]]), mode="long_note")
    assert (view["title"], view["body"]) == (f"You were {title}", "")
    assert view["hits"] == ([0] if title == "in tune" else [])


def test_a_study_that_words_cents_itself_keeps_them():
    flat = np.array([[0, 2, 59.2]])
    view = shown("C4:4", flat, IN_GREEK, mode="long_note")
    assert (view["title"], view["body"]) == ("λ 80", "λ")
    assert shown("C4:4", flat, DEFAULT_TEXTS, mode="long_note")["title"] == "You were a little low"


@pytest.mark.parametrize("text", CAUSES)
def test_a_study_translated_for_the_first_release_shows_no_english(text):
    view = shown(TWINKLE, CAUSES[text], IN_GREEK)
    assert view["title"] == f"λ {view['correctness']}"
    assert not re.search("[A-Za-z]", "".join([view["body"], *view["legend"].values()]))
    assert "μ" in shown(TWINKLE, CAUSES[text], IN_GREEK | {text: "μ"})["body"]


def test_a_study_can_withhold_the_number():
    view = shown(SCALE, SCALE, {"score_text": ""})
    assert (view["title"], view["body"]) == ("7 of 7 notes were right", "")
    assert shown(TWINKLE, twinkle_with(60), IN_GREEK | {"score_text": ""})["title"] == "λ"


@pytest.mark.parametrize(
    ("target", "recall", "must_match", "why"),
    [
        ("C4", "C4+70", "key", "just a little higher"),
        ("C4", "A3", "key", "You sang lower than what you heard."),
        ("C4 E4 G4", "D4 F#4 A4", "key", "You sang higher than what you heard."),
        ("C4 E4 G4", "C3 E3 G3", "key_and_octave", "an octave lower"),
        ("C4 E4 G4", "C4 E4 F4", "key", "Note 3 was lower than the one you heard."),
    ],
)
def test_pitch_matching_says_why_an_answer_was_off(target, recall, must_match, why):
    assert why in shown(target, recall, must_match=must_match)["body"]
    assert "heard" not in shown(target, target, must_match=must_match)["body"]
