import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.errors import InputError
from sungrecall.formats.targets import read_target


def note(name, duration, extra=""):
    alter = {"#": 1, "b": -1}.get(name[1], 0)
    pitch = f"<pitch><step>{name[0]}</step><alter>{alter}</alter><octave>{name[-1]}</octave></pitch>"
    return f"<note>{'<rest/>' if name == 'rest' else pitch}<duration>{duration}</duration>{extra}</note>"


def musicxml(**parts):
    listed = "".join(f'<score-part id="{name}"><part-name>{name}</part-name></score-part>' for name in parts)
    body = ""
    for name, (first, *others) in parts.items():
        measures = [f"<attributes><divisions>2</divisions></attributes>{first}", *others]
        body += f'<part id="{name}">' + "".join(f"<measure>{measure}</measure>" for measure in measures) + "</part>"
    return (
        '<?xml version="1.0"?><!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN" '
        f'"partwise.dtd"><score-partwise><part-list>{listed}</part-list>{body}</score-partwise>'
    )


SIXTY = '<direction><sound tempo="60"/></direction>'
GRACE = "<note><grace/><pitch><step>D</step><octave>5</octave></pitch></note>"
PICKUP = [
    SIXTY + note("G4", 2),
    GRACE + note("C5", 3) + note("Bb4", 1) + note("rest", 2) + note("F#4", 2, '<tie type="start"/>'),
    note("F#4", 8, '<tie type="stop"/><tie type="start"/>'),
    note("F#4", 2, '<tie type="stop"/>') + note("F#4", 2),
]
SOUNDING = [[0, 1, 67], [1, 2.5, 72], [2.5, 3, 70], [4, 10, 66], [10, 11, 66]]


@pytest.fixture
def read(tmp_path):
    def read(text, suffix=".musicxml", **options):
        path = (tmp_path / "song").with_suffix(suffix)
        if suffix == ".mxl":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                container = '<container><rootfiles><rootfile full-path="a/b.xml"/></rootfiles></container>'
                archive.writestr("META-INF/container.xml", container)
                archive.writestr("a/b.xml", text)
        else:
            path.write_text(text, encoding="utf-8")
        return read_target(path, **options).round(6).tolist()

    return read


@pytest.mark.parametrize("suffix", [".musicxml", ".xml", ".mxl"])
def test_ties_rests_and_a_pickup_give_the_sounding_notes(read, suffix):
    assert read(musicxml(Flute=PICKUP), suffix) == SOUNDING


def test_a_transposing_part_sounds_at_concert_pitch(read):
    transpose = (
        "<attributes><transpose><chromatic>-2</chromatic><octave-change>-1</octave-change></transpose></attributes>"
    )
    assert read(musicxml(Sax=[transpose + note("D5", 2)])) == [[0, 0.5, 60]]


def test_a_metronome_mark_changes_every_part_s_tempo(read):
    beat = "<beat-unit>quarter</beat-unit><beat-unit-dot/>"
    mark = f"<direction><metronome>{beat}<per-minute>40</per-minute></metronome></direction>"
    score = musicxml(Cello=[note("C3", 2) + mark + note("G2", 2)], Voice=[note("C4", 4)])
    assert read(score) == [[0, 1.5, 60]]


def test_repeats_and_endings_are_played(read):
    def ending(number, kind, repeat=""):
        return f'<barline><ending number="{number}" type="{kind}"/>{repeat}</barline>'

    bars = [
        note("C4", 2),
        '<barline><repeat direction="forward"/></barline>' + note("D4", 2),
        ending(1, "start") + note("E4", 2),
        note("F4", 2) + ending(1, "stop", '<repeat direction="backward"/>'),
        ending(2, "start") + note("G4", 2) + ending(2, "discontinue"),
        note("A4", 2),
    ]
    assert [pitch for *_, pitch in read(musicxml(Flute=bars))] == [60, 62, 64, 65, 62, 67, 69]


def test_a_piano_s_right_hand_is_found_over_its_chords(read):
    left = note("C3", 4, "<voice>5</voice>") + note("G3", 4, "<chord/><voice>5</voice>")
    bar = note("E5", 2) + note("D5", 2) + "<backup><duration>4</duration></backup>" + left
    assert read(musicxml(Piano=[bar])) == [[0, 0.5, 76], [0.5, 1, 74]]


def test_a_choir_s_parts_are_listed(read):
    score = musicxml(Soprano=[note("C5", 2)], Alto=[note("E4", 2)])
    with pytest.raises(InputError, match=r"1: Soprano.*2: Alto"):
        read(score)
    assert read(score, track="alto") == [[0, 0.5, 64]]


@pytest.mark.parametrize(
    ("text", "suffix", "cause"),
    [
        (musicxml(Flute=PICKUP)[:-40], ".xml", "truncated"),
        ("<html/>", ".xml", "not MusicXML"),
        (musicxml(Flute=[note("H4", 2)]), ".xml", "bar 1"),
        (musicxml(Flute=[note("C4", 2) + '<sound dalsegno="a"/>']), ".xml", "no segno"),
        (" " * 21_000_000, ".mxl", "unpacks to more than the limit of 20 MB"),
        ("just words", ".abc", "no K: line"),
        ("X:1\nK:C\nCD&EF|", ".abc", "line 3: '&'"),
        ("X:1\nK:Z\nC", ".abc", "line 2"),
        ("X:1\nK:C\nCD|\n\nEF|", ".abc", "line 5: music follows a blank line"),
        ("X:1\nT:Reel\nK:C\nC\n\nX:2\nT:Jig\nK:C\nD", ".abc", "1: Reel.*2: Jig"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_bad_score_gets_its_cause_named(read, text, suffix, cause):
    with pytest.raises(InputError, match=rf"song\..*{cause}"):
        read(text, suffix)


def test_abc_ties_rests_and_a_pickup(read):
    tune = 'X:1\nT:Song\nM:4/4\nL:1/4\nQ:1/4=60\nK:F\nG | "C7"{d}c>B z !p!^F- | % held\nw: la la\nF4- | F ^F'
    assert read(tune, ".abc") == SOUNDING


@pytest.mark.parametrize(
    ("key", "music", "pitches"),
    [
        ("G", "F ^C C c | C =F F | F", [66, 61, 61, 73, 60, 65, 65, 66]),
        ("Ddor", "B F C, c'", [71, 65, 48, 84]),
        ("Bbm", "B D G C", [70, 61, 66, 60]),
        ("F# minor", "F G D", [66, 68, 62]),
        ("A Mixolydian", "G c", [67, 73]),
        ("C clef=treble-8", "C [K:D] C", [48, 49]),
        ("C", "C |: D |1 E :|2 F |] G", [60, 62, 64, 62, 65, 67]),
        ("C", "C D :: E :|", [60, 62, 60, 62, 64, 64]),
        ("C", "|: C |[1 D :|[2 E |: F |1 G :|2 A ||", [60, 62, 60, 64, 65, 67, 65, 69]),
    ],
)
def test_abc_pitches(read, key, music, pitches):
    assert [pitch for *_, pitch in read(f"X:1\nK:{key}\n{music}\n", ".abc")] == pitches


@pytest.mark.parametrize(
    ("header", "music", "quarters"),
    [
        ("L:1/4", "C2 C/ C// C3/2 C<C", [2, 0.5, 0.25, 1.5, 0.5, 1.5]),
        ("L:1/4", "(3CDE F (3:2:2G2A B", [2 / 3, 2 / 3, 2 / 3, 1, 4 / 3, 2 / 3, 1]),
        ("M:2/4", "C [M:4/4] C [L:1/4] C", [0.25, 0.25, 1]),
        ("M:6/8\nQ:3/8=40", "C3 (2DE", [3, 1.5, 1.5]),
    ],
)
def test_abc_lengths(read, header, music, quarters):
    notes = np.array(read(f"X:1\n{header}\nK:C\n{music}\n", ".abc"))
    np.testing.assert_allclose(2 * (notes[:, 1] - notes[:, 0]), quarters, atol=1e-5)


def test_abc_voices_run_side_by_side(read):
    tune = 'X:1\nL:1/4\nV:1 name="Melody"\nV:2\nK:D\n[V:1] F |\n[V:2] D, |\n[V:1] G |\n[V:2] A, |'
    assert read(tune, ".abc") == [[0, 0.5, 66], [0.5, 1, 67]]


@given(st.text("CDc^_=,'0129/-<>()[]|:zZ \nKLMQV", max_size=30))
def test_any_abc_is_read_or_refused(tmp_path_factory, music):
    path = tmp_path_factory.getbasetemp() / "any.abc"
    path.write_text(f"X:1\nK:C\n{music}")
    try:
        notes = read_target(path)
    except InputError as error:
        assert "any.abc" in str(error)
    else:
        assert (notes[1:, 0] >= notes[:-1, 1]).all()
