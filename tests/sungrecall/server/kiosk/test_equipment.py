"""The kiosk with what stands in a lab: its full-screen browser, headphones, a microphone, and a disk that fills."""

import os
import time
import zipfile
from dataclasses import dataclass

import pytest
from playwright.sync_api import expect

from realtime.audio.round_trip import measure_round_trip
from realtime.sound import Sound
from realtime.synth.stimuli import count_in
from sungrecall.formats.targets import read_target
from sungrecall.live.microphone import Microphone
from sungrecall.live.round_trips import remember
from sungrecall.server.kiosk.browser import full_screen
from tests.sungrecall.server.harness import PASSCODE, RATE, Experimenter, serving, voice
from tests.sungrecall.server.kiosk.driving import arrive, button, press, see

TUNE = "bpm=160 C4 E4 G4"


def eventually(find):
    deadline = time.monotonic() + 30
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def test_the_zip_lands_in_downloads_from_the_full_screen_browser(lab, chromium, playwright, tmp_path, monkeypatch):
    """The kiosk starts Chromium itself, through a script that adds only a make-believe screen and a way to drive it."""
    kiosk = lab(f'[[blocks]]\ntype = "recall"\nmelodies = ["{TUNE}"]')
    kiosk.perform(kiosk.arrive("p"), voice(TUNE))
    script, log, downloads = tmp_path / "chromium", tmp_path / "browser.log", tmp_path / "Downloads"
    options = "--ozone-platform=headless --ozone-override-screen-size=1024,768 --disable-gpu --remote-debugging-port=0"
    options += " --no-sandbox --password-store=basic"
    script.write_text(f'#!/bin/sh\nHOME={tmp_path} XDG_CONFIG_HOME={tmp_path} exec {chromium} {options} "$@" 2>{log}\n')
    script.chmod(0o755)
    log.touch()
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    with full_screen(f"http://127.0.0.1:{kiosk.port}/"):
        [address] = eventually(lambda: [word for word in log.read_text().split() if word.startswith("ws://")])
        browser = playwright.chromium.connect_over_cdp(address)
        browser.new_browser_cdp_session().send("Browser.setDownloadBehavior", {"behavior": "default"})
        [context] = browser.contexts
        page = context.pages[0] if context.pages else context.wait_for_event("page")
        page.get_by_role("link", name="Experimenter").click()
        assert page.evaluate("matchMedia('(display-mode: fullscreen)').matches")
        page.get_by_label("Passcode").fill(PASSCODE)
        press(page, "Sign in")
        page.get_by_role("link", name="Export").click()
        press(page, "Download everything")
        [saved] = eventually(lambda: list(downloads.glob("*.zip")))
        expect(page.get_by_text(saved.name)).to_be_visible()
    with zipfile.ZipFile(saved) as archive:
        assert archive.read("audio/000001.wav") == kiosk.folder.audio(1, 1).read_bytes()
        assert len(archive.read("trials.csv").splitlines()) == 2


@dataclass
class InTime:
    """The looped devices play a voice where the melody would be, so it reaches the microphone a round trip late."""

    plays_sound = True
    recording = None

    def open(self, sound, *, duplex):
        sung = voice(TUNE, after=count_in(None, read_target(TUNE)).lead_in)
        return Microphone().open(Sound(sung, RATE), duplex=duplex)


@pytest.mark.parametrize("microphone", [{"looped": True}], indirect=True)
def test_a_calibrated_sing_along_is_judged_on_the_true_clock(page, microphone, write_study, tmp_path):
    remember(trip := measure_round_trip(Microphone(), runs=1))
    study = write_study(f'silence = 0.3\n[[blocks]]\ntype = "sing_along"\nmelodies = ["{TUNE}"]')
    with serving(study, tmp_path / "data", InTime()) as (_, port):
        arrive(page, port, "p")
        press(page, "Play")
        for heading in ("Get ready", "Sing now", "100 out of 100"):
            see(page, heading)
        result = Experimenter(port).call("GET", "takes/1")["result"]
    assert result["provenance"]["conditions"]["latency"] == trip.latency
    assert "timing_unverified" not in result["flags"]
    due = read_target(TUNE)[:, 0] + result["provenance"]["conditions"]["lead_in"] + trip.latency
    assert [note["onset"] for note in result["notes"]] == pytest.approx(due.tolist(), abs=0.04)
    assert result["onset_f"] == 1


def test_neither_stopping_nor_a_full_disk_uses_up_the_attempt(page, microphone, sing, command, write_study):
    resource = pytest.importorskip("resource")
    server, port = command(write_study('silence = 0.3\n[[blocks]]\ntype = "recall"\nmelodies = ["C4 G4"]'))
    arrive(page, port, "p")
    press(page, "Play")
    see(page, "Listen")
    eventually(microphone.recorders)
    press(page, "Stop")
    eventually(lambda: not microphone.recorders())
    press(page, "Continue")

    page.locator("[data-screen=ready], [data-screen=problem]").wait_for()
    press(page, page.locator("main .primary").inner_text())
    see(page, "Sing now")
    roomy = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (1, roomy[1]))  # from now on, the system refuses every write
    sing("C4 G4")
    see(page, "Please fetch the experimenter")
    expect(page.get_by_text("could not be saved")).to_be_visible()
    expect(button(page, "Stop")).to_be_visible()
    assert any("The session has stopped, because writing to" in line for line in server.stderr)

    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, roomy)
    press(page, "Try again")
    page.locator("[data-screen=ready], [data-screen=problem]").wait_for()
    press(page, page.locator("main .primary").inner_text())
    see(page, "Sing now")
    sing("C4 G4")
    see(page, "100 out of 100")
    takes = [(take["attempt"], take["status"]) for take in Experimenter(port).takes()]
    assert takes == [(1, "spoiled"), (1, "spoiled"), (1, "done")]
