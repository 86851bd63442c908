"""The host's pages in Chromium, which sings through its fake capture device."""

import base64
import os
import random
import time

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from tests.studies import batch, table
from tests.sungrecall.server.harness import PASSCODE, RATE, voice
from tests.sungrecall.server.host.harness import FROM_MEMORY, Visitor, port_in
from tests.sungrecall.server.host.network import Network
from tests.sungrecall.server.kiosk.driving import button, give_id, press, see, sign_in

PHONE = {"viewport": {"width": 390, "height": 664}, "is_mobile": True, "has_touch": True}
ASK = """[[blocks]]\ntype = "questions"
questions = [{ name = "q", type = "choice", text = "Tea?", choices = ["Yes", "No"] }]"""
KEEP_WHAT_IS_SENT = """
window.sent = {};
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (message) {
  if (message instanceof Int16Array) sent[this.transfer].add(message);
  else if (message.startsWith("{")) sent[(this.transfer = JSON.parse(message).transfer)] ??= new Set();
  send.call(this, message);
};
"""
WHAT_WAS_SENT = """Object.values(sent).map((chunks) =>
  btoa([...chunks].map((chunk) => String.fromCharCode(...new Uint8Array(chunk.buffer))).join("")))"""


@pytest.mark.alone  # three browsers' audio threads need the cores
def test_three_people_sing_different_melodies_at_once(singer, page, command, write_study, exported, tmp_path):
    asked = {"a": "bpm=200 C4 E4 G4", "b": "bpm=200 G4 F4 D4 C4", "c": "bpm=200 D4 A4 F4 G4 E4"}
    sung = {"a": "C3 E3 G3", "b": "G4 F4 E4 C4", "c": "D4 A4 F4 G4"}  # right, one note wrong, and the last left out
    blocks = "".join(
        f'[[blocks]]\ntype = "recall"\nconditions = "{name}"\nmelodies = ["{asked[name]}"]\n' for name in asked
    )
    _, said = command(write_study(f'conditions = ["a", "b", "c"]\nfeedback = "live"\nsilence = 0.6\n{blocks}'))
    silence = (9 * RATE, 30 * RATE)  # nearly the longest wait for a singer, since a cold server is slow to play
    pages = [singer(np.pad(voice(sung[name]), silence), **(PHONE if name == "b" else {})) for name in asked]
    for name, each in zip(asked, pages, strict=True):
        each.goto(f"http://127.0.0.1:{port_in(said)}/?PROLIFIC_PID=person-{name}&STUDY_ID=1")
        press(each, "Start")
        see(each, "Melody 1 of 1")
    sign_in(page, port_in(said))
    see(page, "Now: 3 of 30 seats")
    for each in pages:
        press(each, "Play")
    for each in pages:
        see(each, "Sing now")
    expect(page.get_by_text("Listening or singing")).to_have_count(3)
    for each, marks in zip(pages, (100, 75, 80), strict=True):
        see(each, f"{marks} out of 100")
        assert each.evaluate("document.querySelector('main').scrollWidth <= innerWidth")

    rows = exported("trials")
    assert [(row["participant"], row["melody"], row["correctness"], row["status"]) for row in rows] == [
        (f"person-{name}", asked[name], correctness, "done")
        for name, correctness in zip("abc", ("1.0", "0.75", "0.8"), strict=True)
    ]
    assert all('"echo_cancellation": "off"' in row["provenance"] and "browser_" not in row["flags"] for row in rows)
    batch(tmp_path / "out/manifest.csv", "--out", tmp_path / "again", "--jobs", 1)
    for row, again in zip(rows, table(tmp_path / "again/trials.csv"), strict=True):
        shared = row.keys() & again.keys() - {"target_file", "recall_file"}
        assert len(shared) > 80
        assert {name: again[name] for name in shared} == {name: row[name] for name in shared}


PRESS_ON = "setInterval(() => document.querySelector('main:not([inert]) .primary')?.click(), 100)"


@pytest.mark.alone
def test_cuts_and_kills_at_20_seeded_moments_lose_double_and_swap_no_take(
    singer, command, write_study, exported, tmp_path
):
    study = write_study(f'feedback = "none"\nattempts = 50\ntime_limit = 1.5\nsilence = 5\n{FROM_MEMORY}')
    server, said = command(study)
    network, pitches = Network(port := port_in(said)), {"low": 48, "middle": 57, "high": 66}
    rule = f"--host-resolver-rules=MAP localhost:{port} 127.0.0.1:{network.port}"
    pages = {label: singer(voice(f"{pitch} {pitch + 2}", after=0.05), rule) for label, pitch in pitches.items()}
    for label, page in pages.items():
        page.add_init_script(KEEP_WHAT_IS_SENT)
        page.goto(f"http://localhost:{port}/?id={label}")
        page.evaluate(f"window.pressing = {PRESS_ON}")
    for page in pages.values():
        see(page, "Sing now")

    chance = random.Random(17)
    for moment in range(20):
        time.sleep(chance.uniform(0.2, 1.0))
        network.cut(chance.uniform(0, 0.4))
        if moment % 4 == 1:
            time.sleep(chance.uniform(0.4, 0.9))  # so that some are killed as they send again
            server.kill()
            server.wait()
            server, _ = command(study, port=port)
    for page in pages.values():
        page.evaluate("clearInterval(pressing)")

    for page in pages.values():
        expect(button(page, "Start").or_(button(page, "Try again"))).to_be_visible()
    rows = exported("trials")
    for label, page in pages.items():
        sent = [audio for line in page.evaluate(WHAT_WAS_SENT) if (audio := base64.b64decode(line))]
        own = [
            row
            for row in rows
            if row["participant"] == label and row["transcription"] and "no_signal" not in row["flags"]
        ]
        stored = [soundfile.read(tmp_path / "out" / row["recall_file"], dtype="int16") for row in own]
        assert len(own) == len(sent) >= 5
        for row, (samples, rate), audio in zip(own, stored, sent, strict=True):
            assert samples.tobytes() == audio[: 2 * round(1.5 * rate)]
            assert len(samples) == round(1.5 * rate)
            assert row["status"] == "done" or "dropout" in row["flags"]  # a busy machine's browser may drop audio
        done = [int(row["attempt"]) for row in own if row["status"] == "done"]
        assert done == list(range(1, len(done) + 1))
    for note in exported("notes"):
        assert -1 < float(note["pitch"]) - pitches[note["participant"]] < 3


def test_a_hidden_page_spoils_the_take_and_a_reload_carries_on(singer, hall, exported):
    site = hall(f'completion_code = "C0DE"\ntime_limit = 1\nfeedback = "none"\n{FROM_MEMORY}', paced=True)
    page = singer(voice("C4 E4", after=0.05))
    page.goto(f"http://127.0.0.1:{site.port}/")
    give_id(page, "pupil")
    see(page, "Melody 1 of 1")
    press(page, "Start")
    see(page, "Sing now")
    page.evaluate("Object.defineProperty(document, 'hidden', { value: true })")  # a headless page is never hidden
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.get_by_text("The page was hidden")).to_be_visible()
    page.reload()
    press(page, "Try again")
    expect(page.get_by_text("Your completion code is C0DE")).to_be_visible()
    assert [status for (status,) in exported("trials", "status")] == ["spoiled", "done"]

    press(page, "Finish")
    give_id(page, "pupil")  # as the next pupil might, on the same tablet
    see(page, "Enter the return code for pupil")
    assert page.evaluate("localStorage.length") == 0
    page.get_by_role("textbox").fill(site.experimenter().call("POST", "participants/1/return-code")["code"])
    page.keyboard.press("Enter")
    see(page, "Thank you!")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--use-fake-device-for-media-stream", "--deny-permission-prompts"], "not allowed to use the microphone"),
        (
            ["--use-fake-ui-for-media-stream"],
            "No microphone was found",
        ),
    ],
)
def test_a_microphone_that_is_refused_or_missing_is_explained(playwright, chromium, hall, arguments, words):
    site = hall(FROM_MEMORY)
    no_devices = os.environ | {"PULSE_SERVER": "unix:/nowhere", "ALSA_CONFIG_PATH": os.devnull}
    with playwright.chromium.launch(executable_path=chromium, args=arguments, env=no_devices) as browser:
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{site.port}/")
        give_id(page, "p")
        see(page, "Melody 1 of 1")
        press(page, "Start")
        expect(page.get_by_text(words)).to_be_visible()
        press(page, "Try again")
        see(page, "Melody 1 of 1")
    assert site.experimenter().takes() == []


def test_an_insecure_address_is_explained_in_the_studys_language(playwright, chromium, command, write_study):
    study = write_study(f'texts.insecure = "Unsichere Adresse"\n{FROM_MEMORY}')
    _, said = command(study, "--address", "https://sing.example.org")
    rule = (
        f"--host-resolver-rules=MAP sing.example.org 127.0.0.1:{port_in(said)}"  # a proxy that forgot its certificate
    )
    with playwright.chromium.launch(executable_path=chromium, args=[rule, "--no-proxy-server"]) as browser:
        page = browser.new_page()
        page.goto("http://sing.example.org/")
        see(page, "Unsichere Adresse")


def test_a_newcomer_waits_for_a_seat_and_is_sent_on_at_the_end(browser, hall):
    site = hall(f'id_parameter = "survey_code"\nredirect = "https://example.org/credit?code={{id}}"\n{ASK}', seats=1)
    first = site.arrive("first")
    with browser.new_page() as page:
        page.route(
            "https://example.org/**", lambda route: route.fulfill(body="<h1>Credited</h1>", content_type="text/html")
        )
        page.goto(f"http://127.0.0.1:{site.port}/?survey_code=4711")
        press(page, "Start")
        expect(page.get_by_text("You are number 1 in the queue")).to_be_visible()
        first.answer("No")
        press(page, "Yes")
        see(page, "Credited")
        assert page.url == "https://example.org/credit?code=4711"


def test_the_page_cues_the_singer_by_itself_and_stop_warns_of_an_unsent_take(singer, hall, monkeypatch):
    monkeypatch.setattr(
        "sungrecall.server.host.transfer.AudioTransfer.deliver", lambda *_: None
    )  # an upload that has stalled
    site = hall(FROM_MEMORY, paced=True)
    page = singer(voice("C4"))
    page.goto(f"http://127.0.0.1:{site.port}/?id=p")
    press(page, "Start")
    see(page, "Melody 1 of 1")
    press(page, "Start")
    see(page, "Sing now")
    press(page, "I have finished")
    press(page, "Stop")
    expect(page.get_by_text("has not been sent yet")).to_be_visible()


def test_an_idle_spell_locks_nobody_out(browser, hall):
    site = hall(f'completion_code = "C0DE"\n{ASK}')
    with browser.new_page() as page:
        page.clock.install()
        page.goto(f"http://127.0.0.1:{site.port}/")
        give_id(page, "pupil")
        for screen, answer in (("Tea?", "Yes"), ("Thank you!", None)):
            see(page, screen)
            page.clock.fast_forward(301_000)
            see(page, "Is this still pupil?")
            press(page, "Continue")
            if answer:
                press(page, answer)
        expect(page.get_by_text("C0DE")).to_be_visible()


def test_a_long_loss_of_the_connection_leaves_one_take(singer, hall, exported, monkeypatch):
    monkeypatch.setattr("sungrecall.server.host.transfer.PATIENCE", 0.5)
    site = hall(f"time_limit = 1.5\n{FROM_MEMORY}{ASK}", paced=True)
    network = Network(site.port)
    page = singer(voice("C4 E4"), f"--host-resolver-rules=MAP localhost:{site.port} 127.0.0.1:{network.port}")
    page.goto(f"http://localhost:{site.port}/?id=p")
    press(page, "Start")
    see(page, "Melody 1 of 1")
    press(page, "Start")
    see(page, "Sing now")
    with site.host.folder.writing() as db:
        db.execute("UPDATE visits SET last_seen = last_seen - 70")
    network.cut(2)
    press(page, "Continue")
    see(page, "Tea?")
    assert exported("trials", "status") == [("done",)]


def test_a_reload_keeps_the_place_in_the_queue_and_prolific_is_named_to_who_declines(page, hall):
    site = hall('[[blocks]]\ntype = "consent"\ntitle = "t"\ntext = "t"\n', seats=1)
    first = site.arrive("first")
    page.goto(f"http://127.0.0.1:{site.port}/?PROLIFIC_PID=5f3&STUDY_ID=1&SESSION_ID=2")
    press(page, "Start")
    expect(page.get_by_text("You are number 1 in the queue")).to_be_visible()
    assert Visitor(site.port).sign_in("third")["waiting"]["place"] == 2
    page.reload()
    expect(page.get_by_text("You are number 1 in the queue")).to_be_visible()
    first.answer(True)
    press(page, "I do not agree")
    expect(page.get_by_text("return your submission")).to_be_visible()


def test_listening_alone_is_declared_as_playback_so_that_no_silent_switch_mutes_it(singer, hall):
    site, page = hall('[[blocks]]\ntype = "discrimination"', paced=True), singer(voice("C4"))
    page.add_init_script("navigator.audioSession = { type: 'auto' }")
    page.goto(f"http://127.0.0.1:{site.port}/?id=p")
    press(page, "Start")
    see(page, "Higher or lower?")
    press(page, "Start")
    see(page, "Was the second tone")
    assert page.evaluate("navigator.audioSession.type") == "playback"


def test_the_teacher_who_watches_stays_signed_in_and_the_tiles_keep_up(page, hall):
    site = hall(ASK)
    page.clock.install()
    sign_in(page, site.port)
    see(page, "Now: 0 of 30 seats")
    page.clock.fast_forward(200_000)
    site.arrive("p").answer("Yes")
    page.clock.fast_forward(200_000)
    expect(page.locator(".tile", has_text="Finished")).to_have_text("1Finished")
    page.get_by_role("link", name="Answers").click()
    expect(page.get_by_role("row", name="Tea? Yes")).to_be_visible()
    page.clock.fast_forward(301_000)
    page.get_by_label("Passcode").fill(PASSCODE)
    press(page, "Sign in")
    press(page, "Sign out")
    see(page, "Passcode")
