"""The kiosk in Chromium: memory over one long session, the wait for a score, and the lists of a large study.

Most trials replay a recording at full speed. Every so often one is sung through the virtual microphone, and that one
is timed in the page, from the press of "I have finished" to the frame that shows the score.
"""

import multiprocessing
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from unittest.mock import patch

import numpy as np
import psutil
import soundfile
import typer
from playwright.sync_api import Page, sync_playwright

from realtime.audio.sources import Source, Stream
from realtime.sound import Sound
from sungrecall.live.microphone import Microphone
from sungrecall.live.replay import Replay
from sungrecall.study.store.folder import open_folder
from tests.sungrecall.server.harness import PASSCODE, RATE, Participant, serve_until_told, voice
from tests.sungrecall.server.kiosk.driving import key
from tests.virtual_microphone import VirtualMicrophone

TAKES_EACH = 50
TIME_THE_SCORE = """() => new Promise((resolve) => {
    const began = performance.now();
    document.querySelector("main button").click();
    const look = () => document.body.dataset.screen === "feedback" || document.body.dataset.screen === "problem"
        ? requestAnimationFrame(() => resolve(performance.now() - began)) : setTimeout(look);
    look();
})"""


@dataclass
class SometimesLive:
    voice: Path
    every: int
    takes: int = 0

    plays_sound = True
    recording = None

    def play(self, sound: Sound, stop: threading.Event) -> None:
        Microphone().play(sound, stop)

    def open(self, sound: Sound | None = None, *, duplex: bool = False) -> AbstractContextManager[Stream]:
        self.takes += 1
        source = Replay(self.voice, fast=True) if self.takes % self.every else Microphone()
        return source.open(sound, duplex=duplex)


@contextmanager
def kiosk(folder: Path, melody: str, trials: int, source: Source) -> Iterator[tuple[psutil.Process, int]]:
    folder.mkdir(exist_ok=True)
    blocks = f'[[blocks]]\ntype = "recall"\nmelodies = {[melody] * trials}'
    (folder / "study.toml").write_text(f'title = "Benchmark"\nfeedback = "live"\nsilence = 10\n{blocks}')
    processes = multiprocessing.get_context("spawn")
    here, there = processes.Pipe()
    server = processes.Process(target=serve_until_told, args=(folder / "study.toml", folder / "data", source, there))
    server.start()
    there.close()
    try:
        yield psutil.Process(server.pid), here.recv()
    finally:
        here.close()
        server.join()


def long_session(page: Page, folder: Path, melody: str, recording: Path, trials: int, every: int) -> None:
    waits, rows = [], []
    devtools = page.context.new_cdp_session(page)
    with (
        VirtualMicrophone() as microphone,
        patch.dict("os.environ", microphone.variables),
        kiosk(folder, melody, trials, SometimesLive(recording, every)) as (server, port),
    ):
        page.goto(f"http://127.0.0.1:{port}/")
        page.get_by_role("button", name="Start").click()
        page.get_by_role("textbox").fill("p")
        for take in range(1, trials + 1):
            key(page, "Enter")
            page.locator("[data-screen=ready], [data-screen=problem]").wait_for()
            key(page, "Enter")
            if take % every == 0:
                page.locator("[data-screen=sing]").wait_for()
                microphone.sing(recording).wait()
                page.locator("main button:enabled").wait_for()
                waits.append(page.evaluate(TIME_THE_SCORE))
            page.locator("[data-screen=feedback], [data-screen=problem]").wait_for()
            if page.locator("[data-screen=problem]").count():
                raise SystemExit(f"Take {take} was spoiled: {page.locator('.lead').inner_text()}")
            if take % max(trials // 5, 1) == 0 or take == every:
                devtools.send("HeapProfiler.collectGarbage")
                heap = devtools.send("Runtime.getHeapUsage")["usedSize"]
                rows.append((take, server.memory_info().rss / 1e6, server.num_fds(), heap / 1e6))
    print("After trial  Server MB  Open files  Page's heap MB")
    for take, memory, files, heap in rows:
        print(f"{take:11}  {memory:9.1f}  {files:10}  {heap:14.2f}")
    print(f"Score shown after {np.median(waits):.0f} ms (median of {len(waits)}; the longest {max(waits):.0f} ms)")


def copy_first_take(data: Path, people: int) -> None:
    """Nobody has finished, which is the slower case: each person's progress has to be worked out."""
    with open_folder(data).writing() as db:
        for person in range(2, people + 2):
            db.execute("INSERT INTO participants VALUES (:n, :n, :n, NULL)", {"n": person})
            session = "INSERT INTO sessions SELECT :n, :n, 1, study, :n, started, NULL FROM sessions WHERE id = 1"
            db.execute(session, {"n": person})
            db.executemany(
                """INSERT INTO takes SELECT NULL, ?, block, ?, attempt, melody, target, conditions, started, ?, success,
                version, overall, flags FROM takes WHERE id = 1""",
                [(person, trial, "done" if trial % 25 else "spoiled") for trial in range(1, TAKES_EACH + 1)],
            )
        db.execute("""INSERT INTO transcriptions SELECT id, 0, change, at, heard, result, contour
            FROM takes JOIN transcriptions ON take = 1 WHERE id > 1""")


def large_study(page: Page, folder: Path, melody: str, recording: Path, takes: int) -> None:
    with kiosk(folder, melody, TAKES_EACH, Replay(recording, fast=True)) as (_, port):
        Participant(port).arrive("first").sing()
        copy_first_take(folder / "data", takes // TAKES_EACH)
        page.goto(f"http://127.0.0.1:{port}/experimenter")
        page.get_by_label("Passcode").fill(PASSCODE)
        views = {"Sign in": "Benchmark", "Takes": "Takes", "Flagged": "Flagged takes"}
        for control, heading in views.items():
            began = time.perf_counter()
            page.locator(f"form button:text-is('{control}'), nav a:text-is('{control}')").click()
            page.locator(f"main:has(h1:text-is('{heading}')) tbody tr").first.wait_for()
            print(f"With {takes:,} takes, {control!r} shows its list in {1000 * (time.perf_counter() - began):.0f} ms")


def main(
    trials: int = 500,
    every: Annotated[int, typer.Option(help="One trial in this many uses the virtual microphone.")] = 25,
    takes: Annotated[int, typer.Option(help="The size of the large study.")] = 20_000,
    melody: str = "five-note",
) -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        recording = Path(scratch) / "voice.wav"
        soundfile.write(recording, voice(melody), RATE)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        long_session(page, Path(scratch) / "long", melody, recording, trials, min(every, trials))
        large_study(page, Path(scratch) / "large", melody, recording, takes)


if __name__ == "__main__":
    typer.run(main)
