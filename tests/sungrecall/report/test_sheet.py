"""The sheet music, read back from the MEI that is drawn."""

import re
from pathlib import Path
from xml.etree import ElementTree

import mido
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sungrecall
from scoring.errors import InputError
from sungrecall.formats.targets import read_melody
from sungrecall.formats.values import STEPS
from sungrecall.report.page import report_html
from sungrecall.report.places import Places
from sungrecall.report.sheet import set_result
from sungrecall.report.staves.mei import write_mei

PICKUP = Path(__file__).parent / "cases/pickup_and_triplets.abc"
SONG = """X:1
M:2/4
L:1/4
K:Am
E |: A ^G | A2- |1 A E :|2 A z | Z2 | [K:D][M:3/4] F G A |]
w: A-las my love_ you
w: * Fr\\`e-re <b>&
"""
SIGNS = {"s": "#", "f": "b", "n": "=", "x": "##", "ff": "bb", None: ""}


def written(element):
    """As in "(3 [G4:8 F4:8 Eb4:8]) r:4 A4:2.~", where an accidental is one that is printed."""
    inner = " ".join(filter(None, map(written, element)))
    length = f"{element.get('dur')}{'.' * int(element.get('dots', 0))}{'~' * (element.get('tie') in ('i', 'm'))}"
    return {
        "note": f"{element.get('pname', '').upper()}{SIGNS[element.get('accid')]}{element.get('oct')}:{length}",
        "rest": f"r:{length}",
        "multiRest": f"R{element.get('num')}",
        "beam": f"[{inner}]",
        "tuplet": f"({element.get('num')} {inner})",
    }.get(element.tag.partition("}")[2], inner)


class Sheet:
    def __init__(self, target, recall=None, **options):
        self.result = sungrecall.score(target, sungrecall.melody(target) if recall is None else recall, **options)
        self.root = ElementTree.fromstring(write_mei(set_result(self.result), ("Target", "Recall"), widest=99))
        self.target, self.recall = (
            " ".join(
                f"{written(bar.find(f'{{*}}staff[@n={n!r}]'))} {'|' * (bar.get('right') != 'invis')}"
                for bar in self.root.iterfind(".//{*}measure")
            ).split()
            for n in "12"
        )
        self.target, self.recall = " ".join(self.target), " ".join(self.recall)
        self.keys = [key.get("sig") for key in self.root.iterfind(".//{*}keySig")][1:]
        self.meters = [f"{each.get('count')}/{each.get('unit')}" for each in self.root.iterfind(".//{*}meterSig")][1:]
        self.clef = "".join(self.root.find(".//{*}clef").attrib.values())
        self.bars = [number.text for number in self.root.iterfind(".//{*}mNum")]
        syllables = self.root.iterfind(".//{*}verse[@type='lyric']/{*}syl")
        self.lyrics = " ".join(syllable.text + "-" * bool(syllable.get("con")) for syllable in syllables)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="tune.abc"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def test_a_score_is_engraved_as_it_was_written():
    sheet = Sheet(PICKUP)
    assert (sheet.keys, sheet.meters, sheet.bars) == (["3f"], ["3/4"], ["1", "2", "3", "4", "5"])
    assert sheet.recall == sheet.target
    assert sheet.target == (
        "B3:4 | E4:2 (3 [G4:8 F4:8 E4:8]) | G4:4 r:4 F4:4 | (3 [E4:8 F4:8 G4:8]) A4:4 r:8 B4:8 | "
        "(3 C5:4 B4:4 A4:4) G4:4 | E4:2. |"
    )
    svg = sungrecall.engrave(PICKUP, sungrecall.melody(PICKUP))
    assert [svg.count(f'class="{part}"') for part in ("keyAccid", "meterSig", "tuplet", "rest")] == [6, 2, 6, 4]


def test_a_transposed_range_keeps_its_bars_and_moves_its_key():
    sheet = Sheet(PICKUP, sungrecall.melody(PICKUP)[12:] + np.array([0, 0, -13]), transpose=-13, from_note=13)
    assert (sheet.keys, sheet.clef, sheet.bars) == (["2s"], "F4", ["3", "4", "5"])
    assert sheet.recall == "| (3 B3:4 A3:4 G3:4) F3:4 | D3:2. |"


def test_repeats_are_unfolded_with_a_verse_for_each_turn(saved):
    sheet = Sheet(saved(SONG))
    assert sheet.target == (
        "E4:4 | A4:4 G#4:4 | A4:2~ | A4:4 E4:4 | A4:4 G#4:4 | A4:2~ | A4:4 r:4 | R2 | F4:4 G4:4 A4:4 |"
    )
    assert (sheet.keys, sheet.meters, sheet.bars) == (["0", "2s"], ["2/4", "3/4"], list("12312457"))
    assert sheet.lyrics == "A- las my love you Frè- re <b>&"


def test_feedback_names_the_bar_and_the_word(saved):
    sung = sungrecall.melody(saved(SONG))
    sung[[0, 6], 2] += 1
    result = sungrecall.score(saved(SONG), np.delete(sung, 2, axis=0))
    assert result.summary().splitlines()[1] == (
        'Note 1 (the pickup, "Alas") was a semitone sharp, note 7 (bar 1, second time, "Frère") was a semitone sharp, '
        'and you left out note 3 (bar 1, "my").'
    )
    assert "<b>&" not in (page := report_html(result)) and page.count("&lt;b&gt;&amp;") >= 4


def test_notes_that_cross_a_repeat_are_placed_in_the_order_sung(saved):
    places = Places(read_melody(saved(SONG)).notation)
    assert places.name(range(3, 7)).startswith("notes 4 to 7 (bars 2 and 3, then bar 1, second time")


def test_a_verse_lies_under_its_own_line_and_skips_to_a_bar(saved):
    tune = saved("X:1\nM:2/4\nL:1/4\nK:C clef=treble-8\nCD|EF|\nGA|Bc|\nw: so | ti do\n")
    sung = sungrecall.melody(tune)
    assert 'notes 5 to 7 (bars 3 and 4, "so ti")' in sungrecall.score(tune, sung[4:7], from_note=5, to_note=7).summary()
    assert Sheet(tune).clef == "G28below"


def xml_note(pitch, duration, extra="", voice=1):
    step, alter, octave = re.fullmatch(r"(\w)([+-]\d)?(\d)", pitch).groups() if pitch else [None] * 3
    sound = f"<pitch><step>{step}</step><alter>{alter or 0}</alter><octave>{octave}</octave></pitch>"
    return f"<note>{sound if pitch else '<rest/>'}<duration>{duration}</duration><voice>{voice}</voice>{extra}</note>"


def lyric(text, syllabic="single"):
    return f"<lyric number='part1verse1'><syllabic>{syllabic}</syllabic><text>{text}</text></lyric>"


def musicxml(*parts):
    names = "".join(f"<score-part id='P{n}'><part-name>Part {n}</part-name></score-part>" for n in range(len(parts)))
    body = "".join(
        f"<part id='P{n}'>{''.join(f'<measure number={str(i)!r}>{bar}</measure>' for i, bar in enumerate(bars))}</part>"
        for n, bars in enumerate(parts)
    )
    return f"<score-partwise><part-list>{names}</part-list>{body}</score-partwise>"


def test_the_chosen_part_of_a_musicxml_score_has_its_own_signs_and_words(saved):
    def signs(fifths, clef, more=""):
        time = "<time><beats>2</beats><beat-type>4</beat-type></time>"
        return (
            f"<attributes><divisions>256</divisions><key><fifths>{fifths}</fifths></key>{time}{clef}{more}</attributes>"
        )

    triplet = "<time-modification><actual-notes>3</actual-notes><normal-notes>2</normal-notes></time-modification>"
    clarinet = [
        signs(2, "", "<transpose><chromatic>-2</chromatic></transpose>") + xml_note("D5", 256),
        xml_note("F+15", 256) + xml_note("E+15", 256),
    ]
    cello = [
        signs(-2, "<clef><sign>C</sign><line>4</line></clef>") + xml_note("B-13", 256, lyric("Glo", "begin")),
        xml_note("G3", 85, triplet + lyric("ry", "end"))
        + xml_note("D4", 85, "<chord/>" + triplet)
        + xml_note("", 85, triplet)
        + xml_note("G-13", 86, triplet + lyric("be"))
        + xml_note("A+13", 256),
    ]
    path = saved(musicxml(clarinet, cello), "duet.musicxml")
    sheet = Sheet(path, sungrecall.melody(path, track=2), track=2)
    assert (sheet.keys, sheet.meters, sheet.clef, sheet.lyrics) == (["2f"], ["2/4"], "C4", "Glo- ry be")
    assert sheet.target == "B3:4 | (3 D4:8 r:8 Gb3:8) A#3:4 |"
    sheet = Sheet(path, sungrecall.melody(path, track=1), track=1)
    assert (sheet.keys, sheet.target) == (["0"], "C5:4 | E5:4 D#5:4 |")


@pytest.mark.parametrize(("jitter", "barred"), [(0, True), (70, False)])
def test_midi_gives_its_key_and_words_and_bars_if_it_keeps_to_them(tmp_path, jitter, barred):
    events = [
        (0, mido.MetaMessage("key_signature", key="Dm")),
        (0, mido.MetaMessage("time_signature", numerator=1, denominator=4)),
        (480, mido.MetaMessage("time_signature", numerator=3, denominator=4)),
    ]
    notes = [(69, 480), (62, 160), (64, 160), (65, 160), (61, 480), (62, 960), (None, 480), (70, 480)]
    now = 0
    for (pitch, ticks), word in zip(notes, ["Ky", "ri", "e ", "e", "le", "i", "", "son "], strict=True):
        if pitch:
            start = now + jitter * (pitch == 64) // 2 + jitter * (pitch == 70) // 2
            events += [(start, mido.MetaMessage("lyrics", text=word)), (start, mido.Message("note_on", note=pitch))]
            events.append((now + int(0.9 * ticks), mido.Message("note_off", note=pitch)))
        now += ticks
    events.sort(key=lambda event: event[0])
    waits = np.diff([0, *(tick for tick, _ in events)]).tolist()
    track = mido.MidiTrack(message.copy(time=wait) for wait, (_, message) in zip(waits, events, strict=True))
    mido.MidiFile(tracks=[track]).save(tmp_path / "tune.mid")

    sheet = Sheet(tmp_path / "tune.mid")
    assert (sheet.keys, sheet.meters, sheet.lyrics) == (["1f"], ["3/4"] * barred, "Ky- ri- e e- le- i- son")
    assert (sheet.target == "A4:4 | (3 [D4:8 E4:8 F4:8]) C#4:4 D4:4~ | D4:4 r:4 B4:4 |") == barred


@pytest.mark.parametrize(
    ("typed", "engraved"),
    [
        ("A4 B4 C5 A4 68 A4 E4:2", "A4:4 B4:4 C5:4 A4:4 G#4:4 A4:4 E4:2 |"),
        ("63 65 67 68 70 67 63:2", "Eb4:4 F4:4 G4:4 Ab4:4 Bb4:4 G4:4 Eb4:2 |"),
        ("64 66 68 69 71 63 64:2", "E4:4 F#4:4 G#4:4 A4:4 B4:4 D#4:4 E4:2 |"),
        ("A4 B4 C5 A4 Ab4 A4 E4:2", "A4:4 B4:4 C5:4 A4:4 Ab4:4 A=4:4 E4:2 |"),
        ("C4 D4:1/3 E4:1/3 D4:1/3 C4 G4 r C4:2", "C4:4 (3 [D4:8 E4:8 D4:8]) C4:4 G4:4 r:4 C4:2 |"),
    ],
)
def test_bare_notes_are_spelt_as_typed_or_by_their_key(typed, engraved):
    sheet = Sheet(typed)
    assert sheet.target == engraved
    page = report_html(sheet.result)
    assert all(f">{name}</text>" in page for name in re.findall(r"([A-G][#b]?\d):", engraved))  # on the roll too


def test_the_recall_has_the_lengths_and_rests_that_were_sung():
    sung = [[0, 0.25, 60], [0.5, 1, 62], [1, 1.5, 64], [2, 3, 65], [3, 3.5, 67], [3.5, 4, 65]]
    sheet = Sheet("C4 D4 E4:2 F4 r G4 F4:2", sung)
    assert [note["verdict"] for note in sheet.result.notes] == ["hit"] * 6
    assert sheet.target == "C4:4 D4:4 E4:2 F4:4 r:4 G4:4 F4:2 |"
    assert sheet.recall == "C4:8 r:8 D4:4 E4:4 r:4 F4:2 G4:4 F4:4 |"


MUSIC = [
    *[
        "C",
        "^F2",
        "_B,/",
        "=e3/2",
        "^^G",
        "__d'7",
        "c5/7",
        "A-A",
        "z",
        "z3",
        "x/",
        "Z3",
        "[CEG]2",
        "[G2c]",
        "A>B",
        "z<c",
    ],
    *["(3ABc", "(5CDEzG", "(3:2:2A2B", "(7:99AB", "C/64", "D99", "|", "|", "|", "|:", ":|", "|1", ":|2", "||"],
    *["[K:G#]", "[K:Cb]", "[K:D exp ^g]", "[K:bass]", "[K:alto1+8]", "[K:transpose=-7]", "[M:none]", "[M:7/8]"],
    *["[M:999/3]", "[M:C|]", "[Q:1/4=900]", "\nw: a-b _ * | \\ud800 &#0; <i>~x -- \\\n", "\nw: | | |\n", "\nw:\n"],
]


def sounded(sheet):
    """The target's pitches as a player would read them from the signatures and accidentals."""
    pitches, signature, altered = [], {}, {}
    for element in sheet.root.iter():
        tag = element.tag.partition("}")[2]
        if tag == "keySig":
            count, sign = int(element.get("sig")[0]), 1 if element.get("sig").endswith("s") else -1
            signature = dict.fromkeys("fcgdaeb"[::sign][:count], sign)
        elif tag == "measure":
            altered = altered if element.find("{*}mNum") is None else {}
            for note in element.iterfind("{*}staff[@n='1']//{*}note"):
                letter, octave = place = note.get("pname"), int(note.get("oct"))
                if sign := note.get("accid"):
                    altered[place] = SIGNS[sign].count("#") - SIGNS[sign].count("b")
                if note.get("tie") not in ("m", "t"):
                    pitches.append(
                        12 * octave + 12 + STEPS[letter.upper()] + altered.get(place, signature.get(letter, 0))
                    )
    return pitches


@settings(max_examples=40)
@given(st.lists(st.sampled_from(MUSIC), min_size=6, max_size=20), st.integers(-6, 6), st.integers(0, 5))
def test_any_tune_that_reads_is_engraved_at_its_pitch(tmp_path_factory, music, transpose, left_out):
    path = tmp_path_factory.getbasetemp() / "any.abc"
    path.write_text(f"X:1\nM:3/4\nK:Eb\nG {' '.join(music)}\n")
    try:
        target = sungrecall.melody(path)[:32]
    except InputError as error:
        assert "'w:" not in str(error)
        return
    sheet = Sheet(
        path, np.delete(target, slice(left_out, left_out + 1), axis=0), transpose=transpose, to_note=len(target)
    )
    assert sounded(sheet)[: len(target)] == (target[:, 2] + transpose).tolist()
    drawn = re.findall(r'id="(target|sung)-\d+"', report_html(sheet.result))
    assert drawn.count("target") >= len(target) and drawn.count("sung") == len(sheet.result.notes)


def test_malformed_signs_and_words_cost_no_score(saved):
    signs = (
        "<attributes><key><fifths>x</fifths></key><time><beats>0</beats><beat-type>1e9</beat-type></time>"
        "<clef><sign>TAB</sign><line>9</line></clef></attributes>"
    )
    odd = f"<time-modification><actual-notes>0</actual-notes></time-modification><lyric/>{lyric('&lt;' * 999)}"
    path = saved(musicxml([signs + xml_note("C+94", 1, odd), xml_note("D4", 1)]), "odd.musicxml")
    sheet = Sheet(path)
    assert (sheet.target, sheet.lyrics) == ("A4:4 | D4:4 |", "<" * 30)
    assert "2 of 2 notes were right" in report_html(sheet.result)


def test_triplets_are_whole_and_a_long_note_has_its_length():
    typed = "bpm=60 C4 D4 E4 F4 C4:1/3 D4:1/3 E4:1/3 G4:2/3 A4:1/3 G4 F4 G4:5 C4:7"
    for target in (typed, sungrecall.melody(typed) * [0.55, 0.55, 1]):  # as typed, and as bare notes
        bars = set_result(sungrecall.score(target, sungrecall.melody(typed)))
        for glyphs in zip(*((column.above, column.below) for bar in bars for column in bar.columns), strict=True):
            assert [round(glyph.length, 2) for glyph in glyphs] == [1] * 4 + [0.33] * 3 + [0.67, 0.33, 1, 1, 4, 1, 7]
