"""Remake the docs' pictures of a report, a study and a session, from made-up singers, and the tutorial's music."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from itertools import product
from pathlib import Path

import numpy as np
import soundfile
from playwright.sync_api import sync_playwright
from scipy.special import expit

import sungrecall
from realtime.synth.singer import Voice, sing
from sungrecall.output import Output
from sungrecall.report.page import report_html
from sungrecall.tables.trials import TrialRow, write_tables
from tests.sessions import command, write_session

DOCS = Path(__file__).parents[1] / "docs"
PICTURE = DOCS / "images" / "report.png"
STUDY_MELODIES = ("lick", "arpeggio", "twinkle", "ode-to-joy", "happy-birthday", "amazing-grace")
SONG = """X:1
M:3/4
L:1/4
Q:1/4=100
K:F
C/>C/ | D C F | E2 C/>C/ | D C G | F2 |]
w: Hap-py birth-day to you, hap-py birth-day to you.
"""


def engrave_tutorial() -> None:
    """Its first block of code writes the pictures."""
    code = (DOCS / "reference/tutorial.md").read_text(encoding="utf-8").split("```python")[1].split("```")[0]
    with chdir(DOCS / "images" / "tutorial"):
        exec(code, {})


def photograph_report() -> None:
    sung = sungrecall.melody("happy-birthday")[:12]
    rng = np.random.default_rng(1)
    sung[:, :2] = 0.45 + 1.04 * sung[:, :2] + rng.normal(0, 0.01, (len(sung), 1))
    sung[:, 1] -= 0.04
    sung[5, 1] -= 0.3
    sung[:, 2] += rng.normal(-2, 0.1, len(sung))
    sung[10, 2] -= 1.35
    sung[4, 0] += 0.19
    voice = Voice(vibrato_cents=28, scoop_cents=90, wander_cents=8, looseness=0.3)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        take, report = Path(folder, "take.wav"), Path(folder, "report.html")
        target = Path(folder, "happy-birthday.abc")
        target.write_text(SONG, encoding="utf-8")
        soundfile.write(take, sing(np.delete(sung, 8, axis=0), voice), 16_000)
        html = report_html(sungrecall.score(target, take), take, title=f"ann/take.wav against {target.name}")
        report.write_text(html, encoding="utf-8")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1154, "height": 1200}, device_scale_factor=1.5)
        page.goto(report.as_uri())
        height = page.locator(".card").nth(2).evaluate("card => card.getBoundingClientRect().bottom") + 13
        page.screenshot(path=PICTURE, full_page=True, clip={"x": 0, "y": 0, "width": 1154, "height": height})


def made_up_study() -> Iterator[TrialRow]:
    """People miss leaps more often than steps, and less often with each attempt, above all with feedback."""
    chance = np.random.default_rng(2)
    for person, skill in enumerate(chance.normal(0, 0.7, 14), 1):
        condition = ("feedback", "none")[person % 2]
        for name, attempt in product(STUDY_MELODIES, (1, 2, 3)):
            target = sungrecall.melody(name)
            leaps = np.abs(np.diff(target[:, 2], prepend=target[0, 2]))
            practice = attempt * (0.5 if condition == "feedback" else 0.2)
            is_wrong = chance.random(len(target)) < expit(0.4 * leaps - skill - practice - 1.8)
            sung = target.copy()
            sung[:, 2] += chance.normal(0, 0.15, len(sung)) + is_wrong * chance.choice([-2, -1, 1], len(sung))
            columns = {"participant": f"P{person:02}", "condition": condition, "melody": name, "attempt": attempt}
            yield TrialRow(columns, sungrecall.score(target, sung).to_dict(), target)


def photograph_study() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        with Output(Path(folder), "batch", lambda path: False) as output:
            write_tables(made_up_study(), output, dict.fromkeys(("participant", "condition", "melody", "attempt"), ""))
            output.publish()
        sungrecall.analyse(folder).write(folder)
        figures = (
            Path(folder, "figures", f"{name}.svg").read_text("utf-8") for name in ("abilities", "attempts", "melodies")
        )
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 400})
        page.set_content(f'<main style="display: inline-flex; gap: 24px; align-items: start">{"".join(figures)}')
        page.locator("main").screenshot(path=DOCS / "images" / "study.png")


def photograph_session() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright, chdir(folder):
        write_session(Path(), "session.wav")
        command("split", "session.wav", "--targets", "targets", "--out", "cuts")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 1180, "height": 620})
        page.goto(Path("cuts/session.html").absolute().as_uri())
        page.screenshot(path=DOCS / "images" / "split.png")


if __name__ == "__main__":
    engrave_tutorial()
    photograph_report()
    photograph_study()
    photograph_session()
