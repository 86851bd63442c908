"""Chromium and Firefox at a host, through their real audio paths and a virtual speaker that the microphone hears.

It prints what each browser granted, five round trips of one visit, the errors of a gap and a delay as they were played,
and the takes' scores and flags, which would show a stimulus that got into a take. Chromium 156 had round trips of
116 ms that agreed within 0.1 ms, and Firefox 153 of 58 ms within 0.3 ms.

Firefox sometimes stops answering this script as it opens the microphone. The reason is not known.
"""

import csv
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

from sungrecall.server.host.limits import Capacity
from sungrecall.study.export.folder import export_folder
from tests.speaker import silences, stretches_in
from tests.sungrecall.server.harness import RATE, voice
from tests.sungrecall.server.host.harness import hosting
from tests.virtual_microphone import VirtualMicrophone

MELODY, SUNG = "C4 E4 D4 G4", "C3 E3 F3 G3"
ROUND_TRIPS, GAP, DELAY = 5, 0.5, 3
ROUND_TRIP = '[[blocks]]\ntype = "round_trip"\n'
STUDY = f"""title = "Browsers"
feedback = "live"
silence = 1
{ROUND_TRIP * (ROUND_TRIPS - 1)}
[[blocks]]
type = "recall"
timbre = "doo"
melodies = [{{ melody = "{MELODY}", hearings = 2, gap = {GAP}, delay = {DELAY} }}, "{MELODY}"]
{ROUND_TRIP}"""
FIREFOX_SETTINGS = {"media.navigator.permission.disabled": True, "network.proxy.type": 0}
Evaluate = Callable[[str], Any]


@contextmanager
def chromium(address: str, env: dict[str, str], _: Path) -> Iterator[Evaluate]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), env=dict(env), ignore_default_args=["--mute-audio"]
        )
        page = browser.new_context(permissions=["microphone"]).new_page()
        page.goto(address)
        yield page.evaluate


@contextmanager
def firefox(address: str, env: dict[str, str], profile: Path) -> Iterator[Evaluate]:
    """By WebDriver BiDi, as Playwright drives only a Firefox of its own."""
    settings = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in FIREFOX_SETTINGS.items())
    (profile / "user.js").write_text("\n".join(settings))
    words = ["firefox", "--headless", "--profile", str(profile), "--remote-debugging-port", "0"]
    with subprocess.Popen(words, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        driver = next(line for line in process.stderr if "ws://" in line).split()[-1]
        try:
            with connect(f"{driver}/session", proxy=None) as socket:

                def call(method: str, **parameters: Any) -> Any:
                    socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
                    return json.loads(socket.recv(60))["result"]

                call("session.new", capabilities={})
                tab = call("browsingContext.create", type="tab")["context"]
                call("browsingContext.navigate", context=tab, url=address, wait="complete")
                how = {"target": {"context": tab}, "awaitPromise": False, "userActivation": True}
                yield lambda script: call("script.evaluate", expression=script, **how)["result"].get("value")
        finally:
            process.terminate()


def take_part(evaluate: Evaluate, virtual: VirtualMicrophone, sung: Path) -> None:
    screen, deadline = None, time.monotonic() + 150
    while screen != "goodbye":
        last, screen = screen, evaluate("document.body.dataset.screen")
        if screen == "sing" != last:
            virtual.sing(sung)
        if screen == "problem" != last:
            print("  The page said:", evaluate("document.querySelector('.lead').innerText"))
        if time.monotonic() > deadline:
            raise TimeoutError(screen)
        evaluate("document.querySelector('main .primary')?.click()" if screen != "goodbye" else "0")
        time.sleep(0.1)


def main() -> None:
    for browser in (chromium, firefox):
        with tempfile.TemporaryDirectory() as name, VirtualMicrophone(looped=True) as virtual:
            scratch = Path(name)
            (scratch / "study.toml").write_text(STUDY)
            soundfile.write(scratch / "sung.wav", voice(SUNG), RATE)
            # Browsers don't offer a monitor as a microphone.
            virtual.run(
                "pactl",
                "load-module",
                "module-remap-source",
                "master=mic.monitor",
                "source_name=voice",
                stdout=subprocess.DEVNULL,
            ).wait()
            for kind, device in (("source", "voice"), ("sink", "mic")):
                virtual.run("pactl", f"set-default-{kind}", device).wait()
            recorder = virtual.run("parec", "--device=mic.monitor", "--file-format=wav", scratch / "room.wav")
            with (
                hosting(scratch / "study.toml", scratch / "data", Capacity(1, 1, 10**9)) as (host, port),
                browser(f"http://127.0.0.1:{port}/?id=p", virtual.env | {"PULSE_SOURCE": "voice"}, scratch) as evaluate,
            ):
                take_part(evaluate, virtual, scratch / "sung.wav")
                export_folder(host.folder, scratch / "out")
                with host.folder.reading() as db:
                    trips = [
                        json.loads(value)["latency"]
                        for (value,) in db.execute("SELECT value FROM responses WHERE item = 'round_trip'")
                    ]
            recorder.terminate()
            recorder.wait()
            rows = list(csv.DictReader((scratch / "out/trials.csv").read_text("utf-8").splitlines()))
            gaps = np.array(silences(stretches_in(scratch / "room.wav")))
            errors = [round(1000 * float(abs(gaps - each).min()), 1) for each in (GAP, DELAY)]
            print(json.loads(rows[0]["provenance"])["conditions"]["device"])
            print(f"  Round trips in ms: {[round(1000 * trip, 1) for trip in trips]}")
            print(f"  Errors of the gap and the delay in ms: {errors}")
            print(f"  Takes, of which 3 notes in 4 are right: {[(row['correctness'], row['flags']) for row in rows]}")


if __name__ == "__main__":
    main()
