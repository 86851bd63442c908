"""A teacher at the studio's page."""

import json
import re
from urllib.parse import urlsplit

import httpx
import pytest
import soundfile
from playwright.sync_api import expect

import sungrecall
from sungrecall.formats.writers import note_file
from tests.folders import run
from tests.studies import assert_row_is, table
from tests.sungrecall.server.harness import RATE, Client, voice
from tests.sungrecall.server.kiosk.driving import button, see
from tests.sungrecall.server.studio.harness import page_with, studio

TUNE = "C4 E4 G4 E4 C4"


def add_pupil(page, link, name="Ada"):
    page.goto(link)
    page.get_by_label("The pupil’s name").fill(name)
    page.keyboard.press("Enter")
    button(page, "Sing").wait_for()


@pytest.mark.alone  # a starved browser records at the wrong speed, and the take is rightly refused
def test_a_whole_lesson_is_there_after_a_restart_with_the_scores_that_its_recordings_get(
    microphone, playwright, chromium, tmp_path
):
    scores, errors = [], []

    def sing(melody, prompt="Sing now", after=0.1):
        soundfile.write(path := tmp_path / "sung.wav", voice(melody, 0, after), RATE)
        teacher.wait_for_function("(words) => document.querySelector('.prompt')?.textContent === words", arg=prompt)
        return microphone.sing(path)

    def take(melody, *cue):
        teacher.locator(".picture").click()
        teacher.keyboard.press("Space")
        sing(melody, *cue)
        expect(teacher.locator(".picture")).to_have_attribute("data-verdicts", re.compile(":hit"))
        expect(button(teacher, "I have finished")).to_be_visible()  # so that verdict came while they sang
        scores.append(int(teacher.get_by_role("heading", name="out of 100").inner_text().split()[0]))
        return teacher.locator(".picture").get_attribute("data-verdicts")

    def choose(name, value):
        with teacher.expect_response("**/task?*"):
            teacher.locator(f"#{name}").select_option(value)

    with page_with(microphone, playwright, chromium) as teacher:
        teacher.on("pageerror", lambda error: errors.append(str(error)))
        teacher.on("console", lambda said: "Content Security" in said.text and errors.append(said.text))
        with studio(tmp_path / "data") as link:
            add_pupil(teacher, link)
            button(teacher, "Add a melody").click()
            teacher.get_by_label("Its name").fill("<i>Mine")
            button(teacher, "Or sing it yourself").click()
            button(teacher, "I have finished").wait_for()
            soundfile.write(tmp_path / "model.wav", voice(TUNE), RATE)
            microphone.sing(tmp_path / "model.wav").wait()
            button(teacher, "I have finished").click()
            expect(teacher.locator("#last option")).to_have_text(["1 · C", "2 · E", "3 · G", "4 · E", "5 · C"])

            assert take("C4 E4 F#4 E4 C4") == "1:hit 2:hit 3:flat 4:hit 5:hit"
            teacher.keyboard.press("l")
            expect(button(teacher, "Loop notes 1 to 5")).to_have_attribute("aria-pressed", "true")
            choose("first", "3")
            choose("way", "sight")
            expect(teacher.locator(".sheet .notehead").first).to_be_visible()
            assert take("G4 E4 C4") == "3:hit 4:hit 5:hit"
            choose("first", "1")
            choose("way", "along")
            choose("tempo", "120")
            assert take(f"bpm=144 {TUNE}", "Get ready: 1", 0.3).count("hit") == 5

        with studio(tmp_path / "data", urlsplit(link).port) as again:
            assert again == link
            teacher.reload()
            teacher.get_by_role("link", name="Progress").click()
            see(teacher, "<i>Mine · notes 3 to 5")
            expect(teacher.get_by_text(f"First {scores[0]}, latest {scores[2]}")).to_be_visible()
    recordings = sorted((tmp_path / "data").glob("audio/*/*.wav"))
    assert len(recordings) == 3 and not errors
    run("export", tmp_path / "data", "--out", tmp_path / "out", "--no-audio")
    for recording, row in zip(recordings, table(tmp_path / "out/trials.csv"), strict=True):
        assert_row_is(
            row, sungrecall.score(json.loads(recording.with_suffix(".json").read_text())["target"], recording)
        )
    assert json.loads(run("score", recordings[2], "--json").stdout)["correctness"] == float(row["correctness"])


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    with studio(tmp_path_factory.mktemp("studio")) as link:
        yield link


def test_each_thing_that_goes_wrong_says_what_to_do(page, link, tmp_path):
    alert = page.get_by_role("alert")
    page.goto(link.partition("#")[0])
    expect(alert).to_contain_text("Open the whole link")
    add_pupil(page, link)
    for name, advice in (("NotFoundError", "plug one in"), ("NotAllowedError", "Allow it with the symbol")):
        page.evaluate(
            "(name) => { navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('', name)); }",
            name,
        )
        button(page, "Sing").click()
        expect(alert).to_contain_text(advice)
    button(page, "Add a melody").click()
    page.locator("[type=file]").set_input_files({"name": "cat.png", "mimeType": "image/png", "buffer": b"\x89PNG\0\0"})
    expect(page.locator("dialog [role=alert]")).to_contain_text("Use a MIDI, MusicXML or ABC file")
    (tmp_path / "Lied.mid").write_bytes(note_file(sungrecall.melody("Bb3 B3 C4"), "midi"))
    page.locator("[type=file]").set_input_files(tmp_path / "Lied.mid")
    expect(page.locator("#melody")).to_have_value("Lied")

    page.get_by_label("Language").select_option("de")
    expect(page.locator("#last option").nth(1)).to_have_text("2 · H")
    page.get_by_role("link", name="Fortschritt").click()
    page.get_by_label("Stimmlage").select_option("bass")
    page.get_by_label("Tiefster Ton").wait_for()
    page.get_by_role("link", name="Stunde").click()
    expect(page.locator("#key option").first).to_have_text("Passend zur Stimme (−8)")


def test_without_the_key_nothing_is_told_or_changed(link):
    stranger = Client(urlsplit(link).port, "guess")
    asked = [("GET", "pupils"), ("GET", "pupils/1"), ("DELETE", "pupils/1"), ("GET", "takes/1"), ("GET", "melodies")]
    assert {stranger.request(method, f"studio/{path}").status_code for method, path in asked} == {
        httpx.codes.UNAUTHORIZED
    }


def test_deleting_a_pupil_leaves_the_others(link):
    address = urlsplit(link)
    teacher = Client(address.port, re.findall(r"[\w-]+", address.fragment)[-1])
    ada, ben = (teacher.call("POST", "studio/pupils", {"name": name})["id"] for name in ("Ada", "Ben"))
    teacher.call("DELETE", f"studio/pupils/{ada}")
    assert teacher.call("GET", "studio/pupils") == [{"id": ben, "name": "Ben"}]
