import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sungrecall
from sungrecall.formats.inline import builtin_melodies, parse_inline
from sungrecall.formats.notation.written import Meter
from sungrecall.report.note_names import NoteNames
from sungrecall.report.sheet import engrave_alone
from sungrecall.report.staves.score import complete_score
from sungrecall.study.lessons.staff import typed_melody


@pytest.mark.parametrize(
    ("text", "numbers", "sharps", "meter"),
    [
        (builtin_melodies()["twinkle"]["notes"], "1 2 3 4", 0, Meter(4, 4)),
        (builtin_melodies()["amazing-grace"]["notes"], "0 1 2 3 4", -1, Meter(3, 4)),
        ("| D4:1/2 F#4 | A4:3/2 || bpm=90 | D4 r:1/2 |", "1 2 3", 2, Meter(3, 8)),
        ("C4 D4 E4 F4 | G4 A4 B4 C5:2", "1 2", 0, None),
        ("C4:1/3 D4:1/3 E4:1/3 F4 | G4:2", "1 2", 0, Meter(2, 4)),
        ("C4 E4 F#4 G4 Bb4", "", None, None),
        ("C4:0.37 | E4 | G4", "", 0, None),
    ],
)
def test_bars_and_signatures_are_only_those_that_the_notes_imply(text, numbers, sharps, meter):
    measures = typed_melody(text, NoteNames()).notation.measures
    assert " ".join(measure.number for measure in measures) == numbers
    assert {measure.signs[:2] for measure in measures} == {(sharps, meter)}


@given(st.lists(st.sampled_from(["C4", "F#4:1/2", "Bb3:3", "r", "61:1/3", "|", "|", "bpm=80"]), max_size=20))
def test_bar_lines_change_no_note_and_every_note_is_drawn(words):
    text = " ".join([*words, "D4"])
    notes, notation = typed_melody(text, NoteNames())
    np.testing.assert_array_equal(notes, parse_inline(text))
    drawn = "".join(engrave_alone(complete_score(notes, notation), range(len(notes)), [""] * len(notes), 1200))
    assert all(f'id="target-{index}"' in drawn for index in range(len(notes)))


@pytest.mark.parametrize("transpose", [0, 4])
@pytest.mark.parametrize(
    ("custom", "typed", "shown"),
    [
        ("movable_do", "sol do' mi' sol' fa#' sol'", "sol do mi sol fi sol"),
        ("numbers", "5 7 2' 5", "5 7 2 5"),
        ("movable_do", "D4 F#4 A4 D5", "do mi sol do"),
    ],
)
def test_degrees_are_shown_as_they_were_typed_in_any_key(custom, typed, shown, transpose):
    names = NoteNames(custom)
    notes, notation = typed_melody(typed, names)
    score = complete_score(sungrecall.transpose(notes, transpose), notation)
    assert " ".join(names.of(note.spelling, note.key) for note in score.notes) == shown
