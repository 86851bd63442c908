"""The studio in Chromium, on the virtual microphone: `python -m benchmarks.studio [--pictures FOLDER]`.

A verdict's delay runs from its note's first sample at the microphone to the frame that draws it. A second recorder
on the same microphone, with a 5 ms buffer, tells when that was. The peer for frames is a page that draws nothing.
"""

import argparse
import shutil
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import soundfile
from playwright.sync_api import Page, sync_playwright

import sungrecall
from realtime.synth.singer import sing
from scoring.notes import Floats, Notes
from tests.sungrecall.server.studio.harness import page_with, studio
from tests.virtual_microphone import VirtualMicrophone

RATE, CHUNK = 16_000, 80
TAKES_OF_EACH = 3
WRONG_NOTES = [2, 3]
WATCH = """() => {
  window.frames_at = [];
  window.first_seen = {};
  const picture = document.querySelector(".picture");
  const frame = (now) => {
    frames_at.push(now);
    if (!window.is_watching) return;
    requestAnimationFrame(frame);
    setTimeout(() => picture?.dataset.verdicts.match(/\\d+/g)?.forEach((note) => (first_seen[note] ??= Date.now())));
  };
  window.is_watching = true;
  requestAnimationFrame(frame);
}"""
STOP_WATCHING = "() => { window.is_watching = false; return [frames_at, first_seen]; }"


def heard_at(microphone: VirtualMicrophone, audio: Path, samples: Floats) -> float:
    """Play it into the microphone, and give the Unix time at which its first sample got there."""
    options = ["--device=mic.monitor", "--latency-msec=5", f"--rate={RATE}", "--channels=1", "--format=float32le"]
    recorder, chunks, arrivals = microphone.run("parec", *options, stdout=subprocess.PIPE), [], []

    def listen() -> None:
        while recorder.stdout and (chunk := recorder.stdout.read(4 * CHUNK)):
            chunks.append(np.frombuffer(chunk, "<f4"))
            arrivals.append(time.time())

    (listener := threading.Thread(target=listen)).start()
    microphone.sing(audio).wait()
    recorder.terminate()
    listener.join()
    began = min(at - (number + 1) * CHUNK / RATE for number, at in enumerate(arrivals))
    lag = np.correlate(np.concatenate(chunks)[: 3 * RATE], samples[:RATE]).argmax()
    return began + float(lag) / RATE


def one_take(
    page: Page, microphone: VirtualMicrophone, notes: Notes, audio: Path, picture: Path | None
) -> tuple[Floats, Floats]:
    """Each verdict's delay, and the time between frames, in milliseconds."""
    samples = sing(notes, rate=RATE)
    soundfile.write(audio, samples, RATE)
    page.locator(".actions .primary").click()
    page.get_by_role("heading", name="Sing now").wait_for()
    page.evaluate(WATCH)
    began = heard_at(microphone, audio, samples.astype(float))
    frames, seen = page.evaluate(STOP_WATCHING)
    page.get_by_role("heading", name="out of 100").wait_for()
    if picture:
        page.screenshot(path=picture)
    delays = [at - 1000 * (began + notes[int(note) - 1, 0]) for note, at in seen.items()]
    return np.array(delays), np.diff(frames)


def frame_rate(gaps: Floats) -> str:
    return f"{1000 / gaps.mean():.1f} frames a second, {np.mean(gaps > 25):.1%} of them late"


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--pictures", type=Path)
    pictures = parser.parse_args().pictures
    with (
        tempfile.TemporaryDirectory() as scratch,
        VirtualMicrophone() as microphone,
        sync_playwright() as playwright,
        studio(Path(scratch, "data")) as link,
        page_with(microphone, playwright, shutil.which("chromium") or "chromium") as page,
    ):
        page.evaluate(WATCH)
        page.wait_for_timeout(3000)
        print(f"An empty page: {frame_rate(np.diff(page.evaluate(STOP_WATCHING)[0]))}")
        page.goto(link)
        page.get_by_label("The pupil’s name").fill("Pupil 1")
        page.keyboard.press("Enter")
        for kind in ("roll", "staff"):
            page.locator("#picture").select_option(kind)
            page.wait_for_timeout(1000)
            takes = []
            for number in range(TAKES_OF_EACH):
                notes = sungrecall.melody("twinkle") + np.array([0.4, 0.4, 0])
                notes[WRONG_NOTES[: 2 - number * (kind == "staff")], 2] -= 1
                picture = pictures / f"studio-{kind}.png" if pictures and not number else None
                takes.append(one_take(page, microphone, notes, Path(scratch, "sung.wav"), picture))
            delays, gaps = map(np.concatenate, zip(*takes, strict=True))
            median, late = np.percentile(delays, [50, 95])
            print(f"{kind}: {len(delays)} verdicts, median {median:.0f} ms, p95 {late:.0f} ms; {frame_rate(gaps)}")
        if pictures:
            page.get_by_role("link", name="Progress").click()
            page.locator(".chart").wait_for()
            page.screenshot(path=pictures / "studio-pupil.png")


if __name__ == "__main__":
    main()
