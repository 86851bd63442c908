"""The pages in Chromium. The first two tests run the real command, and sing through the virtual microphone."""

import io
import re
import zipfile
from csv import DictReader

import numpy as np
import pytest
from playwright.sync_api import expect

from sungrecall.study.texts import DEFAULT_TEXTS
from tests.sungrecall.server.harness import Experimenter, voice
from tests.sungrecall.server.kiosk.driving import arrive, drag, key, press, see, sign_in


@pytest.mark.long
def test_the_example_study_from_consent_to_export(page, sing, command):
    _, port = command()
    page.goto(f"http://127.0.0.1:{port}/")
    for name in ("Start", "P", "7", "1", "Delete", "Continue", "I agree", "Now and then", "Start"):
        press(page, name)
    see(page, "Sing “aah”")
    sing("A3:4").wait()
    see(page, "The microphone hears you well")
    press(page, "Continue")
    press(page, "Start")
    for prompt, note in (("Sing low", "C3:2"), ("Sing high", "C4:2")):
        see(page, prompt)
        sing(note)
    press(page, "Continue")

    # Each melody is centred on F#3, the middle of that range. The last has its third note two semitones sharp.
    takes = [
        ("C4 D4 E4:2", -8, "3 of 3", 100),
        ("arpeggio", -12, "7 of 7", 100),
        ("C5 A4 B4:2 G4 E4 F4:2", -14, "5 of 6", 83),
    ]
    for melody, transpose, verdict, marks in takes:
        press(page, "Play")
        see(page, "Listen")
        see(page, "Sing now")
        sing(melody, transpose).wait()
        if melody != "arpeggio":  # that one ends on silence
            press(page, "I have finished")
        see(page, f"{marks} out of 100")
        expect(page.get_by_text(f"{verdict} notes were right", exact=True)).to_be_visible()
        press(page, "Continue")
    press(page, "Finish")
    see(page, "Welcome")
    assert "P7" not in page.content()
    assert page.evaluate("localStorage.length") == 0

    sign_in(page, port)
    page.get_by_role("link", name="P7").click()
    page.get_by_role("link", name="Take 3").click()
    expect(page.locator(".note.wrong_pitch")).to_have_count(1)
    expect(page.locator("#correctness")).to_have_text("0.83")
    before = float(page.locator("#overall").inner_text())
    drag(page, 2, up=-2 * page.locator(".target").first.bounding_box()["height"])
    expect(page.locator(".note.hit")).to_have_count(6)
    expect(page.locator("#correctness")).to_have_text("1.00")
    expect(page.locator(".picked")).to_contain_text("hit, 100% sure")
    after = float(page.locator("#overall").inner_text())

    page.get_by_role("link", name="Export").click()
    with page.expect_download() as download:
        press(page, "Download everything")
    with zipfile.ZipFile(download.value.path()) as archive:
        rows = list(DictReader(io.StringIO(archive.read("trials.csv").decode())))
        assert "P7,,1,sings,Now and then" in archive.read("answers.csv").decode()
    names = ("participant", "block", "trial", "attempt", "transcription", "hits", "misses", "false_alarms", "passed")
    assert [[row[name] for name in names] for row in rows] == [
        ["P7", "practice", "1", "1", "original", "3", "0", "0", "true"],
        ["P7", "recall", "1", "1", "original", "7", "0", "0", "true"],
        ["P7", "recall", "2", "1", "corrected", "6", "0", "0", "true"],
    ]
    assert [float(row["transpose"]) for row in rows] == [-8, -12, -14]
    assert round(float(rows[2]["overall"]), 2) == after
    assert after > before


def test_a_kill_a_closed_tab_and_an_unplugged_microphone_lose_no_place(page, microphone, sing, command, write_study):
    study = write_study('silence = 0.5\n[[blocks]]\ntype = "recall"\nmelodies = ["C4 G4"]')
    server, port = command(study)
    arrive(page, port, "p")

    def begin(button):
        press(page, button)
        see(page, "Sing now")

    begin("Play")
    server.kill()
    see(page, "One moment")
    server.wait()
    command(study, port=port)
    begin("Try again")
    page.goto("about:blank")
    page.goto(f"http://127.0.0.1:{port}/")
    expect(page.get_by_role("button", name=re.compile("Play|Try again"))).to_be_visible()
    key(page, "Enter")
    see(page, "Sing now")
    microphone.kill()
    press(page, "Try again")
    expect(page.get_by_text("not connected")).to_be_visible()
    microphone.start()
    begin("Try again")
    sing("C4 G4")
    expect(page.get_by_text("2 of 2 notes were right")).to_be_visible()
    assert [(take["trial"], take["status"]) for take in Experimenter(port).takes()] == [(1, "spoiled")] * 3 + [
        (1, "done")
    ]


def test_every_word_can_be_replaced_and_an_idle_kiosk_clears_itself(page, lab):
    texts = "\n".join(f'{name} = "<i>ש</i>"' for name in DEFAULT_TEXTS)
    study = f"""idle_seconds = 5\nlanguage = "he"\ndirection = "rtl"\nfeedback = "live"\n[texts]\n{texts}
        [[blocks]]\ntype = "recall"\nmelodies = ["C4 E4"]\nattempts = 2"""
    kiosk = lab(study, title="ש")
    kiosk.singer.script += [np.zeros(4000, np.float32), voice("C4 E4")]
    page.goto(f"http://127.0.0.1:{kiosk.port}/")
    for screen in ("welcome", "id", "ready", "problem", "feedback"):
        expect(page.locator("body")).to_have_attribute("data-screen", screen)
        assert not re.search("[A-Za-z]{2}", page.locator("body").inner_text())
        assert page.locator("i").count() == 0
        if screen == "id":
            page.keyboard.type("42")
        if screen != "feedback":
            key(page, "Enter")
    assert page.locator("html").get_attribute("dir") == "rtl"
    expect(page.get_by_role("dialog")).to_be_visible()
    page.locator("#turn button").click(trial=True)  # the notice does not cover the way out
    expect(page.locator("body")).to_have_attribute("data-screen", "welcome")
    assert page.locator("canvas, dialog[open]").count() == page.evaluate("localStorage.length") == 0


def test_each_correction_tool_the_report_and_a_withdrawal(page, lab):
    kiosk, label = lab('[[blocks]]\ntype = "recall"\nmelodies = ["C4 E4 G4"]'), "<img src=x>"
    kiosk.perform(kiosk.arrive(label), voice("C4 E4 G4"))
    experimenter = kiosk.experimenter()
    sign_in(page, kiosk.port)
    page.get_by_role("link", name=label).click()
    page.get_by_role("link", name="Take 1").click()

    def after(action):
        rows = page.locator("tbody tr").count()
        action()
        expect(page.locator("tbody tr")).to_have_count(rows + 1)
        return np.array(experimenter.call("GET", "takes/1")["versions"][-1]["notes"])

    def pitches_after(button):
        return after(lambda: press(page, button))[:, 2].round().tolist()

    drag(page, 1)
    assert pitches_after("Octave up") == [60, 76, 67]
    assert pitches_after("Octave down") == [60, 64, 67]
    assert pitches_after("Split") == [60, 64, 64, 67]
    assert pitches_after("Merge with next") == [60, 64, 67]
    gap = page.locator(".note").nth(1).bounding_box()
    assert pitches_after("Delete") == [60, 67]
    added = after(lambda: page.mouse.dblclick(gap["x"] + 5, gap["y"] + gap["height"] / 2))
    assert added[:, 2].round().tolist() == [60, 64, 67]
    moved = after(lambda: drag(page, 1, right=600))
    assert moved[1, 1] == pytest.approx(moved[2, 0])  # it stops at its neighbour
    assert moved[1, 0] > added[1, 0]

    for name in ("Play recording", "Play notes"):
        press(page, re.compile(name))
        expect(page.get_by_role("button", pressed=True)).to_have_text(name)
    press(page, "Report")
    expect(page.frame_locator("iframe").locator("svg").first).to_be_visible()
    press(page, "Close the report")

    page.get_by_role("link", name="Participants").click()
    press(page, f"Delete {label}")
    page.get_by_label("Type the ID").fill(label)
    press(page, "Delete for good")
    expect(page.get_by_text("Nobody has taken part yet.")).to_be_visible()
    assert list(kiosk.folder.path.rglob("*.wav")) == []
    page.reload()
    see(page, "Passcode")
