"""Streams a long take through the virtual microphone into `sungrecall live`, with one core kept busy.

    python -m benchmarks.long_take [--minutes 10]

It reports lost samples, memory, CPU and the wall-clock delay from a sound to its verdict. It needs the packages that
tests/virtual_microphone.py names, and takes as long as the take.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import soundfile

from realtime.synth.singer import Voice, perform
from scoring.notes import Floats, Notes
from tests.virtual_microphone import VirtualMicrophone

RATE = 16000
PHRASE = 20


@dataclass
class Log:
    first_sound: float = 0
    events: list[tuple[float, dict[str, Any]]] = field(default_factory=list)
    usage: list[tuple[float, float, float]] = field(default_factory=list)
    """Wall-clock seconds, CPU seconds and megabytes of the command with its children."""


def write_song(folder: Path, minutes: float) -> Notes:
    """Three phrases in random order, over a noise floor that marks the song's first and last sample."""
    rng = np.random.default_rng(0)
    onsets = np.arange(0.5, PHRASE - 1, 0.45)
    phrases = [
        perform(np.column_stack([onsets, onsets + 0.45, rng.integers(55, 68, len(onsets))]), Voice(), seed=seed)
        for seed in range(3)
    ]
    notes = []
    with soundfile.SoundFile(folder / "song.wav", "w", RATE, 1) as file:
        for number in range(max(round(minutes * 60 / PHRASE), 1)):
            phrase = phrases[rng.integers(3)]
            audio = np.pad(phrase.audio, (0, PHRASE * RATE - len(phrase.audio)))
            file.write(audio + rng.normal(0, 0.002, len(audio)))
            notes.append(phrase.notes + number * PHRASE * np.array([1, 1, 0]))
    target: Notes = np.concatenate(notes)
    np.savetxt(folder / "target.csv", target, delimiter=",", header="onset,offset,pitch", comments="")
    return target


def time_first_sound(microphone: VirtualMicrophone, log: Log) -> None:
    """A second recorder, with 5 ms of buffering, tells when the song reaches the microphone."""
    recorder = microphone.run("parec", "--device=mic.monitor", "--latency-msec=5", stdout=subprocess.PIPE)
    assert recorder.stdout
    while chunk := os.read(recorder.stdout.fileno(), 65536):
        if not log.first_sound and any(chunk):
            log.first_sound = time.monotonic()


def drain(terminal: int) -> None:
    with contextlib.suppress(OSError):
        while os.read(terminal, 65536):
            pass


def sing_into(microphone: VirtualMicrophone) -> Log:
    log, folder = Log(), microphone.folder
    ours, theirs = os.openpty()  # so that the display is drawn
    threading.Thread(target=drain, args=(ours,), daemon=True).start()
    threading.Thread(target=time_first_sound, args=(microphone, log), daemon=True).start()
    os.environ["TERM"] = "xterm"
    microphone.run(sys.executable, "-c", "while True: pass")
    command = [sys.executable, "-c", "from sungrecall.cli.main import main; main()", "live", str(folder / "target.csv")]
    options = ["--no-play", "--jsonl", "--save", str(folder / "take.wav")]
    live = microphone.run(*command, *options, stdout=subprocess.PIPE, stderr=theirs)
    assert live.stdout
    song = None
    for line in live.stdout:
        now, event = time.monotonic(), json.loads(line)
        if event.get("phase") == "sing":
            song = microphone.sing(folder / "song.wav")
        if event["event"] in ("note", "result"):
            log.events.append((now, event))
        if song and (not log.usage or now > log.usage[-1][0] + 1) and song.poll() is None:
            family = [psutil.Process(live.pid), *psutil.Process(live.pid).children()]
            cpu = sum(sum(process.cpu_times()[:2]) for process in family)
            log.usage.append((now, cpu, sum(process.memory_info().rss for process in family) / 1e6))
    return log


def sounding_seconds(path: Path) -> float:
    audio, rate = soundfile.read(path, dtype="float32")
    sounding = np.flatnonzero(np.abs(audio) > 0.001)
    return float(sounding[-1] - sounding[0]) / float(rate)


def delays(log: Log, target: Notes, *, final: bool) -> Floats:
    """From each sung note's true onset to its first event, or from its true offset to its final one."""
    seen: dict[int, float] = {}
    for arrival, event in log.events[:-1]:
        if event["final"] or not final:
            seen.setdefault(event["index"], arrival - log.first_sound)
    pairs = [(index, note["target_index"]) for index, note in enumerate(log.events[-1][1]["notes"])]
    return np.array([seen[sung] - target[wanted, int(final)] for sung, wanted in pairs if wanted is not None])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    with VirtualMicrophone() as microphone:
        target = write_song(microphone.folder, parser.parse_args().minutes)
        log = sing_into(microphone)
        sung, saved = (sounding_seconds(microphone.folder / name) for name in ("song.wav", "take.wav"))

    result = log.events[-1][1]
    print(f"Sung {sung:.3f} s, saved {saved:.3f} s: {1000 * (sung - saved):+.1f} ms lost")
    print(f"{result['correct_notes']} of {len(target)} notes right; flags: {', '.join(result['flags']) or 'none'}")
    for name, part in zip(("first", "second", "last"), np.array_split(np.array(log.usage), 3), strict=True):
        share = (part[-1, 1] - part[0, 1]) / (part[-1, 0] - part[0, 0])
        print(f"In the {name} third: {share:.1%} of a core, and {part[-1, 2]:.1f} MB at its end")
    for name, final in (("Onset to first verdict", False), ("Offset to final verdict", True)):
        median, high, most = np.percentile(1000 * delays(log, target, final=final), [50, 95, 100])
        print(f"{name}: median {median:.0f} ms, 95th percentile {high:.0f} ms, longest {most:.0f} ms")


if __name__ == "__main__":
    main()
