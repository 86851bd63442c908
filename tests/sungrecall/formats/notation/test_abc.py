"""ABC's fields, directives and tunebooks. A bare letter lasts half a second."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.errors import InputError
from sungrecall.formats.targets import read_target

HEAD = "X:1\nL:1/4\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "song.abc").write_text(text, encoding="utf-8")
        return read_target(tmp_path / "song.abc", **options).round(6).T.tolist()

    return read


@pytest.mark.parametrize(
    ("text", "pitches"),
    [
        ("%%propagate-accidentals octave\nK:C\n^F F f", [66, 66, 77]),
        ("K:C\n^F F [I:propagate-accidentals not] ^G G", [66, 66, 68, 67]),
        ("%%MIDI nobarlines\nK:C\n^F F", [66, 65]),
        ("%%MIDI transpose -12\nK:C transpose=2\nC\n%%MIDI rtranspose 1\nC [I:MIDI=transpose 0] C", [50, 51, 62]),
        ("%%MIDI program 53\n%%MIDI chordprog 3\n%%scale 0.8\nK:C\nC", [60]),
        ("K:C\nC\n%%begintext\n\nX:2\nbad|\n%%endtext\nD", [60, 62]),
        ("K:C\nC\n%%beginps\nadd def\n%%endps\nD", [60, 62]),
        ("K:C\nC z\n\nbe a bad cabbage", [60]),
        ("K:C\nC\nw:|a bad\n+:cab\nD", [60, 62]),
        ("K:C\nC\\\nw:a\\\nD\nw:b", [60, 62]),
        ("K:C\n% comment\n+:transpose=2\nC", [62]),
        ("K:HP\nc f g", [73, 78, 79]),
        ("K:D=c\nF c", [66, 72]),
        ("K:B♭\nB E", [70, 63]),
        ("K:D exp _b\nF B", [65, 70]),
        ("K:C tenor-8\nC [K:G] C [K:bass] C [K:t=1] C", [48, 48, 60, 61]),
        ('V:bass1 name="octave 2" octave=-1\nK:C\nC', [48]),
        ("K:C\nK:G\nV:1\nF", [66]),
        ("K:C\n^F [K:C] F", [66, 65]),
        ("K:C\n[!fermata!CE]", [64]),
        ("K:C\n+f+C !fff!D", [60, 62]),
        ("K:C\nC [|]: D :[|] E", [60, 62, 62, 64]),
        ("K:C\n|: C |1 D [|] E :|2 F |]", [60, 62, 64, 60, 65]),
        ("K:C\n|:: C ::| D", [60, 60, 60, 62]),
        ("K:C\n|: C |1,3 D :|2 E :|4 F |]", [60, 62, 60, 64, 60, 62, 60, 65]),
        ("P:AB\nK:C\nP:A\nC\nP:B\nD", [60, 62]),
        ("P:Second setting\nU:T=!trill!\nm:~G3 = G{A}G\nK:C\nTC", [60]),
        ("K:C\nSC | D !fine!|]\nw:D.C. al fine\nN:Washington, D.C.", [60, 62]),
    ],
)
def test_pitches(read, text, pitches):
    assert read(HEAD + text, track=1)[2] == pitches


@pytest.mark.parametrize(
    ("text", "onsets"),
    [
        (HEAD + "M:3/4\nK:C\n[M:C|]Z2|C", [4]),
        (HEAD + "M:(2+3)/8\nK:C\nZ|C", [1.25]),
        ("X:1\nM:2/4\nM:none\nK:C\nCD", [0, 0.25]),
        (HEAD + "Q:C2=30\nK:C\nCD", [0, 1]),
        (HEAD + 'Q:"Slow" 1/8 1/8=60\nK:C\nCD', [0, 1]),
        (HEAD + "M:6/8\nK:C\n(9zzzzzzzzz C", [1.5]),
        (HEAD + "K:C\nC>|DE", [0, 0.75, 1]),
        ("M:2/4\n\nX:1\nK:C\nCD", [0, 0.125]),
        ("L:1/2\n\n" + HEAD + "K:C\nCD", [0, 0.5]),
        (HEAD + "Q:1/4=30\nK:C\nV:1\n[Q:1/4=60]C,[Q:1/4=120]C,C,\nV:Melody\nCDE", [0, 1, 1.5]),
    ],
)
def test_onsets(read, text, onsets):
    assert read(text)[0] == onsets


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("P:ABA\nK:C\nP:A\nC|\nP:B\nD|", "order of parts 'P:ABA'"),
        ("P:A2\nK:C\nP:A\nC|", "order of parts"),
        ("m:~n2 = nn\nK:C\n~C2", "m: macros"),
        ('K:C\n|:C"^3x":|', "number of repeats in words"),
        ("K:C\n^/C", "microtone"),
        ("K:C\n[C_3/2E]", "microtone"),
        ("K:C\n+CEG+ D", "old dialect"),
        ("K:C\nC!DE FG!A", "old dialect"),
        ("K:C\n!8va(!C!8va)!", "octave line"),
        ("K:C\n(3C(3DEF G", "tuplet starts within a tuplet"),
        ("K:C\n|:C|:D:|E:|", "repeat within a repeat"),
        ("K:C\nC|1D|2E|]", "ending 2 that no repeat sign leads to"),
        ("K:C\n|:C|1D:|2E:|", "closes its last ending"),
        ("K:C\n|:C::|D", "does not match"),
        ("K:C\nC|:|D", "may open a repeat or close one"),
        ("M:none\nK:C\nZ|C", "no meter"),
        ("K:Es\nC", "'K:Es' can't be read"),
        ("K:B flat\nC", "'K:B flat' can't be read"),
        ("K:C shift=CD\nC", "shift="),
        ("K:C clef=perc\nC", "percussion"),
        ("%%transpose 2\nK:C\nC", "%%transpose 2"),
        ("I:abc-include defaults.abh\nK:C\nC", "abc-include"),
        ("%%MIDI temperamentequal 19\nK:C\nC", "temperamentequal"),
        ("K:C\nC\n%%begintext\nD", "no %%endtext"),
        ("K:C\nC\nw:a\\\nbad", "more of the w: line"),
        ("K:C\nV:1\n[Q:1/4=60]C\nV:2\n[Q:1/4=90]D", "different tempos"),
        ("K:C\nC\x1bD", r"'U\+001B'"),
        ("K:\x1b[2J\nC", r"'K:\[2J'"),
    ],
)
def test_what_is_not_followed_is_named(read, text, cause):
    with pytest.raises(InputError, match=rf"song\.abc.*({cause})") as refusal:
        read(HEAD + text)
    assert str(refusal.value).isprintable()


@pytest.mark.parametrize("words", ["D/C", "D/C#", "Dsus4", "Ds", "D C", "D7/C", "^dolce", "^rit. al fine", "^Coda"])
def test_other_words_are_no_jump(read, words):
    assert read(f'{HEAD}K:C\n"{words}"C|D|]')[2] == [60, 62]


def test_a_thousand_tunes_are_listed_briefly_and_a_fault_spoils_only_its_own(read):
    tunes = [f"X:{number}\nT:Reel {number}\nK:C\nCD|\n\n" for number in range(1, 1000)]
    book = "L:1/2\n\nX:0\nT:The Bridal Tune\nL:1/8\nK:C\nC&D!D.C.!|\n\n" + "".join(tunes)
    with pytest.raises(InputError, match=r"1: The Bridal Tune; 2: Reel 1;.* 40: Reel 39; and 960 more\. Choose"):
        read(book)
    assert read(book, track=1000) == read(book, track="reel 999") == [[0, 1], [1, 2], [60, 62]]
    with pytest.raises(InputError, match="line 7: '&'"):
        read(book, track=1)
    with pytest.raises(InputError, match=r"more than one track.*are 501: Reel 500; 1001: Reel 500; and 999 more"):
        read(book + tunes[499], track="Reel 500")


def test_a_title_chooses_a_tune_only_if_it_names_its_role(read):
    book = "X:1\nT:Jig\nK:C\nC\n\nX:2\nT:{}\nK:C\n{}\n"
    assert read(book.format("Jig (melody)", "D"))[2] == [62]
    assert read(book.format("Copy", "C"))[2] == [60]
    with pytest.raises(InputError, match="no single melody"):
        read(book.format("The Bridal Tune", "D"))


def test_a_setting_between_tunes_is_refused_where_it_would_matter(read):
    book = "X:1\nK:C\nC\n\nL:1/2\n\nX:2\nK:C\nD\n\nX:3\nL:1/4\nK:C\nE\n"
    assert [read(book, track=number)[1] for number in (1, 3)] == [[0.25], [0.5]]
    with pytest.raises(InputError, match="line 5: 'L:1/2' stands between tunes"):
        read(book, track=2)


@pytest.mark.parametrize(
    ("music", "limit"),
    [
        ("CDEF|" * 190_000, "20,000 notes"),
        ("C" + "z|" * 400_000, "200,000 notes, rests and bars"),
        ("C" + "\n" * 200_000, "150,000 lines"),
        ("".join(f"[V:{number}]C" for number in range(2001)), "2,000 voices"),
    ],
    ids=["notes", "rests", "lines", "voices"],
)
def test_limits(read, music, limit):
    with pytest.raises(InputError, match=f"limit of {limit}"):
        read(f"{HEAD}K:C\n{music}")


PIECES = [
    *'CDc^=,2/-<>([]|:zZ "!+{}\\\n\x1b',
    "(3",
    "|1",
    ":|2",
    "[V:1]",
    "\n%%",
    "\nX:",
    "\nK:",
    "\nM:",
    "\nQ:",
    "\nU:",
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=15))
def test_any_text_is_read_or_gets_a_printable_message(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "pieces.abc"
    path.write_text(f"{HEAD}K:C\n{''.join(pieces)}")
    try:
        notes = read_target(path)
    except InputError as error:
        assert "pieces.abc" in str(error) and str(error).isprintable()
    else:
        assert (notes[1:, 0] >= notes[:-1, 1]).all()


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from(["C", "^F2", "F/", "z", "(3CDE", "G>A", "c-c", "|", "[|]"]), max_size=8))
def test_a_repeat_sounds_as_if_written_out(tmp_path_factory, pieces):
    music, path = "B " + " ".join(pieces), tmp_path_factory.getbasetemp() / "repeat.abc"
    heard = []
    for tune in (f"|: {music} :|", f"{music} | {music} |"):
        path.write_text(f"{HEAD}K:C\n{tune}")
        heard.append(read_target(path).tolist())
    assert heard[0] == heard[1]
