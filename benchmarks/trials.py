"""Trials from Python on the virtual microphone: how soon one follows another, the memory, and the clocks' error."""

import argparse
import os
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil
import soundfile

import sungrecall
from realtime.synth.singer import sing
from sungrecall.live.events import CueReached, Event, PhaseBegan
from tests.speaker import overhearing, silences, stretches_in
from tests.virtual_microphone import VirtualMicrophone

MELODY = "bpm=240 C4 E4 G4"
FRAME = 1 / 60
REPEATS = 10


def memory_mb() -> float:
    """With the sound driver's process."""
    me = psutil.Process()
    drivers = [child for child in me.children() if child.name().startswith("python")]
    return float(sum(each.memory_info().rss for each in [me, *drivers]) / 2**20)


def in_ms(seconds: list[float]) -> str:
    median, high, highest = 1000 * np.percentile(seconds, [50, 95, 100])
    return f"median {median:.1f} ms, 95th percentile {high:.1f} ms, largest {highest:.1f} ms"


def many_trials(virtual: VirtualMicrophone, scratch: Path, count: int) -> None:
    soundfile.write(sung := scratch / "sung.wav", sing(sungrecall.melody(MELODY) + np.array([0.1, 0.1, 0])), 16000)
    waits, frames, right, ended = [], [], 0, None
    with sungrecall.Microphone() as microphone:
        for number in range(1, count + 1):
            trial = microphone.start(MELODY, silence=0.3, save=scratch / f"{number}.wav")
            drawn, is_over = time.perf_counter(), False
            while not is_over:
                for event in trial.events():
                    if isinstance(event, PhaseBegan) and event.phase == "listen" and ended:
                        waits.append(event.monotonic - ended)
                    elif isinstance(event, PhaseBegan) and event.phase == "sing":
                        virtual.sing(sung)
                    elif isinstance(event, PhaseBegan) and event.phase == "done":
                        ended, is_over = event.monotonic, True
                time.sleep(FRAME - time.perf_counter() % FRAME)
                drawn, before = time.perf_counter(), drawn
                frames.append(drawn - before)
            right += trial.result().correctness == 1
            if number in (10, count // 2, count):
                print(f"Memory after trial {number}: {memory_mb():.0f} MB")
    print(f"{right} of {count} trials were scored as perfect")
    print(f"From a take's last sample to the start of the next trial: {in_ms(waits)}")
    print(f"Frames that were over half a frame late: {np.mean(np.array(frames) > 1.5 * FRAME):.2%}")


def first_start(*, kept_open: bool) -> float:
    """The wait before a 14-note melody is handed to the speaker."""
    microphone = sungrecall.Microphone()
    waits = []
    if kept_open:
        microphone.keep_open()
    for _ in range(REPEATS):
        called, trial = time.perf_counter(), microphone.start("twinkle")
        while not (events := trial.events()):
            time.sleep(0.001)
        waits.append(events[0].monotonic - called)
        trial.stop()
        trial.result()
    microphone.close()
    return float(np.median(waits))


def delays(virtual: VirtualMicrophone, scratch: Path) -> None:
    errors: list[float] = []
    with sungrecall.Microphone() as microphone:
        for timbre in ("piano", "doo", "tone"):
            with overhearing(virtual, scratch / "speaker.wav"):
                microphone.trial(MELODY, timbre=timbre, hearings=3, gap=0.75, delay=10, time_limit=0.2)
            errors += list(np.abs(np.subtract(silences(stretches_in(scratch / "speaker.wav")), [0.75, 0.75, 10])))
    print(f"Error of gaps and delays at the speaker: {in_ms(errors)}")


def clocks(scratch: Path) -> None:
    """With the speaker looped into the microphone, a tick's cue and its recording should give one time."""
    errors = []
    leaving_the_ticks_in = patch("realtime.playback.finder.Finder.find", return_value=None)
    with leaving_the_ticks_in, sungrecall.Microphone() as microphone:
        for number in range(REPEATS):
            events: list[Event] = []
            saved = scratch / f"looped-{number}.wav"
            microphone.trial(MELODY, hearings=0, metronome=100, time_limit=1, save=saved, on_event=events.append)
            cued = [event for event in events if isinstance(event, CueReached)][-1].monotonic
            errors.append(abs(events[-1].monotonic - events[-1].heard + stretches_in(saved)[0, 0] - cued))
    print(f"Between a tick's cue and its time in the recording: {in_ms(errors)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    count = parser.parse_args().trials
    with tempfile.TemporaryDirectory() as scratch:
        with VirtualMicrophone() as virtual:
            os.environ.update(virtual.variables)
            kept, afresh = first_start(kept_open=True), first_start(kept_open=False)
            print(f"Starting 14 notes: {1000 * kept:.0f} ms, or {kept / afresh:.2f} x the time with a new device")
            delays(virtual, Path(scratch))
            many_trials(virtual, Path(scratch), count)
        with VirtualMicrophone(looped=True) as virtual:
            os.environ.update(virtual.variables)
            clocks(Path(scratch))


if __name__ == "__main__":
    main()
