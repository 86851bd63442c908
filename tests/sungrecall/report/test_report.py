import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import sungrecall
from realtime.synth.singer import sing
from sungrecall.cli.main import app
from sungrecall.report.page import report_html
from sungrecall.report.scene import LAYOUTS
from sungrecall.report.sheet import engrave, engrave_lines, set_result
from sungrecall.trial.fields import FIELDS

TARGET = sungrecall.melody("twinkle")
CURSOR = "document.querySelector('.playing .cursor').x1.baseVal.value"


def wide(page):
    """Without the roll and the sheet music that a phone shows in place of the others."""
    return re.sub(r'<div id="narrow-.*?</div>', "", page, flags=re.DOTALL)


def faulty_notes():
    """Note 3 is flat, 6 is late, 9 is left out, and one is added after 7."""
    notes = TARGET + np.array([0.4, 0.35, 0])
    notes[2, 2] -= 1
    notes[5, 0] += 0.25
    notes[6, 1] -= 0.5
    return np.vstack([notes[:7], [3.95, 4.3, 72], notes[7:8], notes[9:]])


def test_a_report_works_offline_and_plays(tmp_path, opened):
    take = tmp_path / "<b>Ann & Bo.wav"
    soundfile.write(take, sing(faulty_notes()), 16_000)
    arguments = ["score", "twinkle", str(take), "--report", str(tmp_path / "report.html")]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    page, result = opened(tmp_path / "report.html"), sungrecall.score("twinkle", take)

    assert "<b>Ann & Bo.wav" in page.locator("h1").inner_text()
    assert page.locator("#roll .window").count() == 14
    assert page.locator("#roll .sung").count() == len(result.placed_tones)
    assert page.locator("#roll .contour").bounding_box()["width"] > 800
    assert page.locator("#sheet .note").count() == 14 + len(result.placed_tones)
    row = page.locator("tr", has=page.get_by_role("rowheader", name="opti3", exact=True))
    assert row.locator("td").all_inner_texts() == [f"{result.opti3:.2f}", FIELDS["opti3"].meaning]

    for name in ("Recording", "Target", "Together", "Notes as heard"):
        button = page.get_by_role("button", name=name)
        button.click()
        page.wait_for_selector(".sheet .sounding")
        first = page.evaluate(CURSOR)
        page.wait_for_function(f"first => {CURSOR} > first + 10", arg=first)
        assert page.evaluate("!recording.paused") == (name in ("Recording", "Together"))
        button.click()
        assert page.locator(".sounding").count() == 0

    page.get_by_role("button", name="Recording").click()
    page.locator("#roll .sung").last.click()
    assert result.notes[-1]["onset"] < page.evaluate("recording.currentTime")


def test_every_verdict_has_a_shape_and_a_word_of_its_own():
    page = wide(report_html(sungrecall.score(TARGET, faulty_notes())))
    marks = re.findall(r'class="mark[^>]*>\s*<use href="#(\w+)"/>(?:<text[^>]*>([^<]*))?', page)
    assert [mark for mark in marks if mark[0] != "hit"] == [
        ("flat", "100¢ flat"),
        ("late", "250 ms late"),
        ("extra", "extra"),
        ("missed", "missed"),
    ]


def legend(page):
    return {name: int(count) for name, count in re.findall(r"<span>([\w ]+) <b>(\d+)</b>", page) if count != "0"}


def playback(page):
    return json.loads(re.search(r'id="playback">(.*?)</script>', page)[1])


def twice():
    """The second time, note 5 is flat."""
    again = TARGET + np.array([9, 9, 0])
    again[4, 2] -= 1
    return np.vstack([TARGET, again])


def test_correctness_leads_and_can_be_checked_from_the_legend():
    page = report_html(sungrecall.score(TARGET, faulty_notes()))
    assert 'aria-label="Correctness 0.82"' in page and "<h2>11 of 14 notes were right, with 1 added.</h2>" in page
    assert legend(page) == {"Right": 11, "Wrong pitch": 1, "Late": 1, "Extra": 1, "Missed": 1}
    assert "Correctness 0.82 is the notes&#39; mean credit." in page and "Credit 0.48" in page
    assert (
        len(re.findall(r'class="item .*\n.*[Cc]ertainty (?:1.00|0.99)', wide(page))) == 15 and "Not scored" not in page
    )


def test_a_held_note_that_was_heard_as_two_is_drawn_and_counted_once():
    target = sungrecall.melody("C4 E4:2 D4 G4")
    heard = sungrecall.transcribe(sing(target + np.array([0.4, 0.35, 0])), 16_000, any_sound=True)
    onset, offset, pitch = heard.notes[1]
    halves = [[onset, (onset + offset) / 2, pitch], [(onset + offset) / 2, offset, pitch]]
    result = sungrecall.score(
        target, replace(heard, notes=np.vstack([heard.notes[:1], halves, heard.notes[2:]]), confidence=None)
    )
    page = report_html(result)
    assert (len(result.notes), legend(page)) == (5, {"Right": 4})
    assert wide(page).count('class="sung ') == page.count('id="sung-') == len(playback(page)["sung"]) == 4


def test_another_rendition_is_drawn_quietly_and_the_scored_one_in_full(tmp_path, opened):
    html = report_html(sungrecall.score(TARGET, twice()))
    assert legend(html) == {"Right": 13, "Wrong pitch": 1}
    (tmp_path / "report.html").write_text(html, encoding="utf-8")
    page = opened(tmp_path / "report.html")
    assert page.locator("#roll .sung.is-not_scored").count() == page.locator("#sheet .note.not_scored").count() == 14
    assert page.locator("#roll .mark").count() == 14
    window, last = page.locator("#roll").bounding_box(), page.locator("#roll .sung").last.bounding_box()
    assert last["x"] + last["width"] < window["x"] + window["width"]


@pytest.mark.parametrize("option", [{"allow_partial": True}, {"from_note": 8}])
def test_target_notes_outside_the_stretch_are_neither_missed_nor_played(option):
    page = report_html(sungrecall.score(TARGET, TARGET[7:], **option))
    assert "7 of 7 notes were right" in page and legend(page) == {"Right": 7}
    not_scored = re.findall(r'class="item .*\n.*Target note (\d+), \w+ as played: not scored', wide(page))
    assert not_scored == ["4", "5", "6", "7"]
    assert (playback(page)["firstTarget"], playback(page)["target"]) == (7, TARGET[7:].round(4).tolist())


def test_another_tune_is_not_told_how_many_notes_were_right():
    page = report_html(sungrecall.score("C4 E4 G4", sungrecall.melody("happy-birthday")))
    assert "<h2>That sounded like a different tune.</h2>" in page and "notes were right" not in page


def engraved(svg):
    """Each note's place on the page and its words, by id."""
    found = {}
    for note in ElementTree.fromstring(svg).iterfind(".//{*}g[@id]"):
        if re.fullmatch(r"(target|sung)-\d+", note.attrib["id"]):
            x, y = map(float, re.findall(r"-?\d+", note.find(".//{*}use").attrib["transform"])[:2])
            found[note.attrib["id"]] = x, y, "".join(note.itertext()).strip()
    return found


def test_the_sheet_sets_each_sung_note_under_its_target_and_names_its_fault():
    [svg] = engrave_lines(set_result(sungrecall.score(TARGET, faulty_notes() + np.array([0, 0, -12]))), LAYOUTS[0])
    notes = engraved(svg)
    words = {name: text for name, (_, _, text) in notes.items() if not text.isdigit() and text}
    assert words == {"sung-2": "flat", "sung-5": "late", "sung-7": "extra", "target-8": "9missed"}
    assert notes["sung-8"][0] == notes["target-7"][0] and notes["sung-9"][0] == notes["target-9"][0]
    assert len({notes[f"sung-{i}"][1] - notes[f"target-{i}"][1] for i in range(7)}) == 1  # G flat is on G's line


def test_notes_stand_on_their_lines_in_any_thread():
    with ThreadPoolExecutor(1) as pool:
        svg = pool.submit(engrave, sungrecall.melody("F4 A4 Bb4 C5 F5"), sungrecall.melody("F4")).result()
    heights = -np.array([y for name, (_, y, _) in engraved(svg).items() if name.startswith("target")])
    assert (7 * (heights - heights[0]) / np.ptp(heights)).tolist() == [0, 2, 3, 4, 7]


melodies = st.lists(st.tuples(st.floats(0.02, 5), st.floats(0.1, 1), st.floats(30, 100)), max_size=8).map(
    lambda rows: [
        [end - gap, end - gap * (1 - held), pitch]
        for (gap, held, pitch), end in zip(rows, np.cumsum([row[0] for row in rows]), strict=True)
    ]
)


@settings(max_examples=20)
@given(melodies.filter(len), melodies)
def test_any_pair_gets_a_report_with_every_note(target, recall):
    page = report_html(sungrecall.score(target, recall))
    assert len(re.findall(r'id="(?:target|sung)-\d+"', page)) == len(target) + len(recall)
    assert not re.search(r'="-?(nan|inf)|width="-', page)


def test_a_dead_microphone_is_reported_as_such(tmp_path):
    soundfile.write(tmp_path / "dead.wav", np.zeros(8000), 8000)
    page = report_html(sungrecall.score("lick", tmp_path / "dead.wav"), tmp_path / "dead.wav")
    assert "No score" in page and "No signal" in page and "Not passed" not in page


def test_a_result_shows_itself_in_a_notebook(tmp_path, opened):
    (tmp_path / "notebook.html").write_text(
        sungrecall.score(TARGET, faulty_notes())._repr_html_(), encoding="utf-8-sig"
    )
    frame = opened(tmp_path / "notebook.html").frame_locator("iframe")
    assert "11 of 14 notes were right" in frame.locator(".summary").inner_text()


def test_a_result_plots():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    ax = sungrecall.score(TARGET, faulty_notes()).plot(figure.subplots())
    marked = {points.get_label(): len(points.get_offsets()) for points in ax.collections}
    assert marked == {"hit": 11, "flat": 1, "late": 1, "extra": 1, "missed": 1}


def test_a_plot_marks_only_what_was_scored():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    ax = sungrecall.score(TARGET, twice()).plot(figure.subplots())
    assert {points.get_label(): len(points.get_offsets()) for points in ax.collections} == {"hit": 13, "flat": 1}
    assert [len(bars) for bars in ax.containers if bars.get_label() == "not scored"] == [14]
