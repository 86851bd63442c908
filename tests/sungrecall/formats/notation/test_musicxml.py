"""MusicXML's directions, bar lines and limits. A note lasts one quarter."""

import zipfile

import pytest

from scoring.errors import InputError
from sungrecall.formats.targets import read_target


def note(step, extra=""):
    return f"<note><pitch><step>{step}</step><octave>4</octave></pitch><duration>1</duration>{extra}</note>"


def direction(content, extra=""):
    return f"<direction><direction-type>{content}</direction-type>{extra}</direction>"


def metronome(*units, rate=""):
    beats = "".join(unit if "<" in unit else f"<beat-unit>{unit}</beat-unit>" for unit in units)
    return direction(f"<metronome>{beats}{rate and f'<per-minute>{rate}</per-minute>'}</metronome>")


def style(name):
    return f'<attributes><measure-style><{name} type="start"/></measure-style></attributes>'


def ending(number):
    return "".join(f'<barline><ending number="{number}" type="{kind}"/></barline>' for kind in ("start", "stop"))


def part(*bars, name="P"):
    return f'<part id="{name}">' + "".join(f"<measure>{bar}</measure>" for bar in bars) + "</part>"


C, D, E = note("C"), note("D"), note("E")
BACK = '<barline><repeat direction="backward"/></barline>'
TIED_EIGHTH = "<beat-unit-tied><beat-unit>eighth</beat-unit></beat-unit-tied>"
THREE_FOUR = "<attributes><time><beats>3</beats><beat-type>4</beat-type></time></attributes>"


@pytest.fixture
def read(tmp_path):
    def read(body, root="score-partwise", prolog="", encoding="utf-8", **options):
        (tmp_path / "song.xml").write_text(f"{prolog}<{root}>{body}</{root}>", encoding=encoding)
        return read_target(tmp_path / "song.xml", **options).round(6).T.tolist()

    return read


@pytest.mark.parametrize(
    ("bars", "onsets"),
    [
        ([metronome("maxima", rate="1.875") + C + D], [0, 1]),
        ([metronome("64th", rate="c. 960") + C + D], [0, 1]),
        ([metronome("half", rate="7,5") + C + D], [0, 4]),
        ([metronome("quarter", TIED_EIGHTH, rate="40") + C + D], [0, 1]),
        ([direction("<words>Slow, ♩. = 40</words>") + C + D], [0, 1]),
        ([direction("<words>q</words><words> = 60</words>") + C + D], [0, 1]),
        (['<sound tempo="60"/>' + metronome("quarter", rate="90") + C + D], [0, 1]),
        ([metronome("quarter", "half") + '<sound tempo="60"/>' + C + D], [0, 1]),
        ([metronome("eighth", "eighth") + C + D], [0, 0.5]),
        ([direction("", '<offset sound="yes">1</offset><sound tempo="60"/>') + C + D + E], [0, 0.5, 1.5]),
        ([direction("", '<offset>1</offset><sound tempo="60"/>') + C + D + E], [0, 1, 2]),
        ([THREE_FOUR + C, "", D], [0, 2]),
    ],
)
def test_onsets(read, bars, onsets):
    assert read(part(*bars))[0] == onsets


@pytest.mark.parametrize(
    ("bars", "pitches"),
    [
        ([C, '<sound forward-repeat="yes"/>' + D + BACK], [60, 62, 62]),
        ([C + '<barline location="right"><repeat direction="forward"/></barline>', D + BACK], [60, 62, 62]),
        ([C, '<barline location="left"><repeat direction="backward"/></barline>' + D], [60, 60, 62]),
        ([direction("<words>3x</words>") + C + BACK.replace("/>", ' times="3"/>')], [60, 60, 60]),
        ([C, ending(1) + D, E + BACK, ending(2) + note("F")], [60, 62, 64, 60, 65]),
        ([C, style("measure-repeat") + C], [60, 60]),
        ([note("C", "<lyric><text>da capo</text></lyric>"), D + direction("<words>Fine</words>")], [60, 62]),
        (
            [
                '<attributes><transpose number="2"><chromatic>-2</chromatic></transpose></attributes>' + C,
                note("C", "<staff>2</staff>"),
            ],
            [60, 58],
        ),
    ],
)
def test_pitches(read, bars, pitches):
    assert read(part(*bars))[2] == pitches


@pytest.mark.parametrize(
    ("bars", "cause"),
    [
        ([C + direction("<words>D.</words><words>S. al\nCoda</words>")], "no segno before it"),
        ([C + '<sound tocoda="a"/>'], "To Coda"),
        ([direction("<segno/>") + C, D + "<barline><segno/></barline>"], "bar 2 has 'segno', but no da capo"),
        ([C + '<sound fine="yes"/>', D], "'Fine', but no da capo"),
        ([direction("<words>Play 4 times</words>") + C + BACK], "number of repeats in words"),
        ([C, metronome("quarter", "half") + D], "bar 2 has a metric modulation"),
        (["<sound><swing><first>2</first><second>1</second></swing></sound>" + C], "swing"),
        (['<sound tempo="60" time-only="2"/>' + C], "only some passes"),
        ([C.replace("<note>", '<note time-only="2">')], "only some passes"),
        ([C, style("measure-repeat")], "a measure repeat without its notes in bar 2"),
        ([note("B", "<notehead>slash</notehead>")], "slashes"),
        ([C + '<barline location="middle"><repeat direction="backward"/></barline>' + D], "within the bar"),
        (['<barline><ending type="start" number=""/></barline>' + C], "without a number"),
        ([C.replace("<octave>", "<alter>nan</alter><octave>")], "can't be read"),
    ],
)
def test_what_is_not_followed_is_named(read, bars, cause):
    with pytest.raises(InputError, match=rf"song\.xml.*{cause}"):
        read(part(*bars))


@pytest.mark.parametrize(
    ("bars", "pitches"),
    [
        ([C, D + direction("<words>Menuetto</words><words>DC</words>")], [60, 62, 60, 62]),
        ([C + direction("<symbol>daCapo</symbol>")], [60, 60]),
        (
            [C + '<sound fine="yes"/>', D + direction("<words>D.C. al Fine</words>", '<sound dacapo="yes"/>')],
            [60, 62, 60],
        ),
        (
            [
                note("G"),
                direction("<segno/>", '<sound segno="s"/>') + C + direction("<coda/>", '<sound tocoda="c"/>'),
                D + direction("<words>D.S. al </words><coda/>", '<sound dalsegno="s"/>'),
                direction("<coda/>", '<sound coda="c"/>') + E,
            ],
            [67, 60, 62, 60, 64],
        ),
    ],
)
def test_jumps_are_followed(read, bars, pitches):
    assert read(part(*bars))[2] == pitches


SUNG = "<lyric><text>la</text></lyric>"
SECOND = "<backup><duration>1</duration></backup>" + note("A", "<voice>2</voice>")


@pytest.mark.parametrize(
    ("extra", "left_out"),
    [
        (note("G", '<chord/><type size="cue">quarter</type>'), "1 small note"),
        (note("G", '<chord/><notehead font-size="small">normal</notehead>'), "1 small note"),
        (note("C", "<chord/>"), "1 lower note of chords"),
        (SECOND, "1 note of a second voice"),
    ],
)
def test_an_alternative_is_left_out_and_named_and_a_piano_is_no_rival(read, extra, left_out):
    voice = part(note("C", SUNG), note("E", SUNG) + extra, note("D", SUNG), note("F", SUNG))
    with pytest.warns(UserWarning, match=f"without {left_out}"):
        assert read(part(E, E, E, C, name="Q") + voice)[2] == [60, 64, 62, 65]


@pytest.mark.filterwarnings("ignore:The melody")
def test_a_bar_that_only_the_second_voice_has_is_part_of_the_line(read):
    bars = [note("C", SUNG) + SECOND, note("D", f"<voice>2</voice>{SUNG}"), *[note("E", SUNG)] * 3]
    assert read(part(*bars))[2] == [60, 62, 64, 64, 64]


def test_a_small_note_by_itself_is_sung_and_a_duet_needs_a_choice(read):
    assert read(part(C, note("D", '<type size="cue">quarter</type>')))[2] == [60, 62]
    with pytest.raises(InputError, match="no single melody"):
        read(part(*[note("C", SUNG) + SECOND] * 4))


def test_a_fragment_is_not_taken_for_the_melody(read):
    chord = C + note("E", "<chord/>")
    with pytest.raises(InputError, match="no single melody"):
        read(part(*[chord] * 8) + part(note("A"), name="Q"))


def test_shorthand_in_another_part_does_not_matter(read):
    assert read(part(C, D) + part(E, style("measure-repeat"), name="Q"), track=1)[2] == [60, 62]


def test_a_timewise_score_in_utf_16(read):
    bars = "".join(f'<measure><part id="P">{bar}</part><part id="Q">{E}</part></measure>' for bar in (C, D))
    assert read(bars, root="score-timewise", encoding="utf-16", track=1) == [[0, 0.5], [0.5, 1], [60, 62]]


def test_names_lose_their_control_characters(read):
    names = '<part-list><score-part id="P"><part-name>a\x9b\u202eb</part-name></score-part></part-list>'
    with pytest.raises(InputError, match=r"1: ab \("):
        read(names + part(C), track=2)
    with pytest.raises(InputError, match="bar 7: a pitch"):
        read(f'<part><measure number="\x9b7">{note("H")}</measure></part>')


def test_limits(read):
    with pytest.raises(InputError, match="1,000,000 XML elements"):
        read("<a/>" * 1_000_000)
    with pytest.raises(InputError, match="2,000 parts"):
        read("".join(part("", name=number) for number in range(2001)))
    with pytest.raises(InputError, match="entities"):
        read(part(C), prolog='<!DOCTYPE score-partwise [<!ENTITY a "aaaa">]>')


def test_only_deflate_is_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "song.mxl", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("META-INF/container.xml", "<container/>")
    with pytest.raises(InputError, match="not packed with Deflate"):
        read_target(tmp_path / "song.mxl")
