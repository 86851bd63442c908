"""Da capo, dal segno, Fine and coda, as ABC writes them."""

import pytest

from scoring.errors import InputError
from scoring.notes import midi_to_name
from sungrecall.formats.targets import read_target


@pytest.fixture
def played(tmp_path):
    def played(music, **options):
        (tmp_path / "song.abc").write_text(f"X:1\nL:1/4\nU:W=!D.C.!\nK:C\n{music}", encoding="utf-8")
        return "".join(midi_to_name(pitch)[0] for pitch in read_target(tmp_path / "song.abc", **options)[:, 2])

    return played


@pytest.mark.parametrize(
    ("music", "notes"),
    [
        ("C|DW|]", "CDCD"),
        ("C|D|]\n%%text D.C. al Fine", "CDCD"),
        ("C|SD|E!fine!|F!D.S.!|]", "CDEFDE"),
        ("CS|D!fine!|F!D.S.!|]", "CDFD"),
        ('C|SD"To Coda"|E"D.S. al Coda"||OF|G|]', "CDEDFG"),
        ("C|DO|EW||OF|]", "CDECDF"),
        ("C|OD|EW||F|]", "CDECF"),
        ("|:C:|D!fine!|:EW:|", "CCDEECD"),
        ('|:C:|D!fine!|E"D.C. con rep."|]', "CCDECCD"),
        ("|:C|1D:|2E||FW|]", "CDCEFCEF"),
        ("|:C|1D:|E||FW|]", "CDCEFCEF"),
        ("C|1DW||2E|]", "CDCE"),
        ('C|D"D.C. e poi la Coda"||"Coda"|:E:|', "CDCDEE"),
    ],
)
def test_a_jump_is_followed(played, music, notes):
    assert played(music) == notes


@pytest.mark.parametrize(
    "words", ["D.C.", "_D.C", "DC", "dc", "^d. c.", "DCalFine", "D C al fine", "Menuetto da capo", "Da-Capo", "𝄊"]
)
def test_every_spelling_of_da_capo(played, words):
    assert played(f'C|SD|E"{words}"|]') == "CDECDE"


@pytest.mark.parametrize("words", ["D.S.", "DS al Coda", "DAL SEGNO", "al segno", "𝄉", "Repeat from the sign"])
def test_every_spelling_of_dal_segno(played, words):
    assert played(f'C|SD|E"{words}"|]') == "CDEDE"


def test_the_marks_over_one_voice_hold_for_all(played):
    assert played("V:1\nC!fine!|DW|]\nV:2\nE|F|]", track=2) == "EFE"


@pytest.mark.parametrize(
    ("music", "cause"),
    [
        ("C|D!D.S.!|", "no segno before it"),
        ("SC|DS|", "'segno', but no da capo"),
        ("CO|D|OE", "'coda', but no da capo"),
        ("C!fine!|D|", "'fine', but no da capo"),
        ('C|D"To Coda"|', "'To Coda', but no da capo"),
        ('C|D"al Fine"|', "'al Fine', but no da capo"),
        ("SC|\ns:!D.S.!", "a line of its own"),
        ("CSD|E!D.S.!|", "'segno' within a bar"),
        ("SC|D!D.S.!|EW|", "after another jump"),
        ('C"To Coda"|DW|', "no single coda"),
        ('"^Washington, D.C."C|D|', "before the end"),
        ('SC|D"D.S.S."|', "not followed"),
        ('C|SD|E"D.C. al segno"|', "not followed"),
        ('C|D"repeat from bar 1"|', "not followed"),
        ("V:1\nC|DW|]\nV:2\nEF|]", "voices that differ"),
    ],
)
def test_a_jump_that_is_in_doubt_is_named(played, music, cause):
    with pytest.raises(InputError, match=rf"song\.abc.*{cause}"):
        played(music)
