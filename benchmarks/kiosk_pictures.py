"""Take the synthetic singer through three shipped studies in Chromium, and remake the docs' pictures of the kiosk.

The first two takes of each block are sung through the virtual microphone, and the rest are replayed at full speed.
"""

import io
import shutil
import tempfile
import threading
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated
from unittest.mock import patch

import numpy as np
import soundfile
import typer
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from realtime.audio.sources import Stream
from realtime.sound import Sound
from realtime.synth.singer import Voice, sing
from sungrecall.live.microphone import Microphone
from sungrecall.live.replay import Replay
from sungrecall.study.blocks.base.block import Step
from sungrecall.study.blocks.base.sung import SungBlock
from sungrecall.study.file.plan import find_study
from sungrecall.study.running import RunningStudy
from sungrecall.study.store.sessions import all_sessions
from tests.sungrecall.server.harness import PASSCODE, RATE, Participant, serving, voice
from tests.sungrecall.server.kiosk.driving import press
from tests.virtual_microphone import VirtualMicrophone

IMAGES = Path(__file__).parents[1] / "docs" / "images"
TOURED = ("example", "battery", "learning")
SMALL, LARGE = (1024, 768), (1920, 1080)
IN_THE_DOCS = {
    "example-welcome": ("welcome", 512),
    "example-recall-listen": ("listen", 512),
    "example-recall-sing": ("sing", 512),
    "example-recall-feedback": ("feedback", 512),
    "learning-participants": ("participants", 1024),
    "example-take": ("correct", 1024),
}
"""Each picture's name and width."""
AMATEUR = Voice(vibrato_cents=25, scoop_cents=80, wander_cents=8, looseness=0.3)
BUSY = "body:is([data-screen=wait], [data-screen=listen], [data-screen=count_in], [data-screen=sing])"


@dataclass
class Performer:
    microphone: VirtualMicrophone
    voice: Path
    live: bool = False

    plays_sound = True
    recording = None

    def play(self, sound: Sound, stop: threading.Event) -> None:
        Microphone().play(sound, stop)

    def open(self, sound: Sound | None = None, *, duplex: bool = False) -> AbstractContextManager[Stream]:
        return (Microphone() if self.live else Replay(self.voice, fast=True)).open(sound, duplex=duplex)


@dataclass
class Tour:
    page: Page
    performer: Performer
    kiosk: RunningStudy
    port: int
    study: str
    every_screen: Path | None
    seen: set[tuple[str, tuple[int, int]]] = field(default_factory=set)

    def resize(self, size: tuple[int, int]) -> None:
        self.page.set_viewport_size({"width": size[0], "height": size[1]})

    def photograph(self, screen: str, only: tuple[int, int] | None = None) -> None:
        """A screen that passes quickly is taken `only` at the size that the page has."""
        name = f"{self.study}-{screen}"
        for size in [only] if only else [LARGE, SMALL]:
            if (name, size) in self.seen or not (self.every_screen or name in IN_THE_DOCS):
                continue
            self.seen.add((name, size))
            self.resize(size)
            picture = Image.open(io.BytesIO(self.page.screenshot(animations="disabled")))
            if self.every_screen:
                picture.save(self.every_screen / f"{name}-{size[0]}.png", compress_level=1)
            if name in IN_THE_DOCS and size == SMALL:
                short, width = IN_THE_DOCS[name]
                small = picture.convert("RGB").resize((width, width * 3 // 4), Image.Resampling.LANCZOS)
                small.quantize(128, Image.Quantize.MAXCOVERAGE).save(IMAGES / f"kiosk-{short}.png", optimize=True)

    def press(self, name: str) -> None:
        """Returns once the screen has been replaced."""
        leaving = self.page.locator("main h1").element_handle()
        press(self.page, name)
        leaving.wait_for_element_state("hidden")

    def visit(self, label: str) -> None:
        self.page.goto(f"http://127.0.0.1:{self.port}/")
        self.page.locator("[data-screen=welcome]").wait_for()
        screen = ""
        while screen != "goodbye":
            self.page.locator(BUSY).wait_for(state="detached")
            screen, step = self.page.locator("body").get_attribute("data-screen") or "", self.next_step()
            self.photograph(f"{step.state.name}-{screen}" if step and screen in ("ready", "instructions") else screen)
            if step and screen in ("ready", "problem", "check", "range"):
                self.perform(step, "Play" if screen == "ready" else "Try again" if screen == "problem" else "Start")
                continue
            if typed := {"id": label, "number": "23", "text": "Welsh"}.get(screen):
                self.page.get_by_role("textbox").fill(typed)
            first = self.page.locator("main :is(.primary, .choices button)").first
            self.press("Yes, that was me" if screen == "returning" else first.inner_text())

    def next_step(self) -> Step | None:
        with self.kiosk.folder.reading() as db:
            sessions = all_sessions(db)
            return self.kiosk.next_step(db, max(sessions, key=lambda session: session.id)) if sessions else None

    def rehearse(self, step: Step) -> float:
        """Record what will be sung, with one wrong note in a long melody, and give its length."""
        if step.trial is None:
            sung = np.concatenate(
                [voice("C3:3"), voice("C4:3", after=2.5)] if step.item == "range" else [voice("A3:5")]
            )
        else:
            assert isinstance(step.block, SungBlock)
            shift = step.block.transposition(step.state, step.trial.melody)
            notes = step.trial.melody.notes + np.array([0.2, 0.2, shift])
            notes[4:5, 2] += 2
            sung = sing(notes, AMATEUR)
            sung = sung + np.random.default_rng(0).normal(0, 1e-4, len(sung))
        soundfile.write(self.performer.voice, sung, RATE)
        return len(sung) / RATE

    def perform(self, step: Step, button: str) -> None:
        seconds, name = self.rehearse(step), step.state.name
        size = SMALL if (f"{self.study}-{name}-sing", SMALL) not in self.seen else LARGE
        wanted = self.every_screen or f"{self.study}-{name}-sing" in IN_THE_DOCS
        self.performer.live = not step.trial or bool(wanted and (f"{self.study}-{name}-sing", size) not in self.seen)
        self.resize(size)
        self.press(button)
        if self.performer.live:
            only = size if step.trial else None
            if step.item != "range":
                before = self.page.locator("[data-screen=listen], [data-screen=quiet], [data-screen=count_in]")
                before.wait_for()
                self.photograph(f"{name}-{before.get_attribute('data-screen')}", only)
            self.page.locator("[data-screen=sing]").wait_for()
            singing = self.performer.microphone.sing(self.performer.voice)
            self.page.wait_for_timeout(800 * seconds if step.trial else 300)
            self.photograph(f"{name}-sing", only)
            singing.wait()
        self.page.locator(BUSY).wait_for(state="detached")
        if self.page.locator("[data-screen=feedback]").count():
            self.photograph(f"{name}-feedback")

    def others_take_part(self) -> None:
        """They stop at different steps, and one has a microphone that clips."""
        self.performer.live = False
        for number, steps in enumerate([9, 12, 2, 7], 2):
            person = Participant(self.port).arrive(f"P{number:02d}")
            for _ in range(steps):
                step = self.next_step()
                if step and step.block.type in ("consent", "instructions", "questions"):
                    person.answer("3" if step.block.type == "questions" else True)
                elif step:
                    self.rehearse(step)
                    if step.block.type == "microphone_check":  # a replay does not wait for the quiet part
                        soundfile.write(self.performer.voice, voice("A3:5", after=3), RATE)
                    if number == 5 and step.trial:
                        soundfile.write(self.performer.voice, np.clip(100 * voice("C4 D4"), -1, 1), RATE)
                    person.sing()

    def experimenter(self) -> None:
        page = self.page
        page.goto(f"http://127.0.0.1:{self.port}/experimenter")
        page.get_by_label("Passcode").fill(PASSCODE)
        self.photograph("door")
        self.press("Sign in")
        folder = self.kiosk.folder.path
        page.get_by_text(str(folder)).evaluate("(line, name) => line.textContent = name", folder.name)
        self.photograph("participants")
        page.get_by_role("button", name="Delete P01").click()
        self.photograph("delete")
        page.get_by_role("button", name="Cancel").click()
        for tab in ("Flagged", "Export", "Takes"):
            page.get_by_role("link", name=tab, exact=True).click()
            page.get_by_role("heading", name=tab).first.wait_for()
            self.photograph(tab.lower())
        page.locator("tr", has_text="P01").get_by_role("link").first.click()
        page.locator(".note").nth(4).click()
        self.photograph("take")
        page.get_by_role("button", name="Report").click()
        page.frame_locator("iframe").locator("svg").first.wait_for()
        self.photograph("report")


def main(
    studies: Annotated[list[str] | None, typer.Argument(help="By default, example, battery and learning.")] = None,
    every_screen: Annotated[Path | None, typer.Option(help="Also save every screen here, at two sizes.")] = None,
) -> None:
    if every_screen:
        every_screen.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as scratch,
        VirtualMicrophone() as microphone,
        patch.dict("os.environ", microphone.variables),
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        performer = Performer(microphone, Path(scratch, "voice.wav"))
        for study in studies or TOURED:
            with serving(find_study(study), Path(scratch, f"{study}-data"), performer) as (kiosk, port):
                tour = Tour(page, performer, kiosk, port, study, every_screen)
                tour.visit("P01")
                if study == "learning":
                    tour.visit("P01")
                    tour.others_take_part()
                tour.experimenter()


if __name__ == "__main__":
    typer.run(main)
