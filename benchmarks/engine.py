"""The engine's delay, CPU and memory, beside bare swift-f0: python -m benchmarks.engine SHARED_DATA"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from realtime.hearing.frames import RATE
from training.recordings import read_audio

SUNGRECALL = [sys.executable, "-m", "sungrecall"]
BARE_SWIFT = """
import sys, swift_f0
model = swift_f0.SwiftF0(threads=1)
for path in sys.argv[1:]:
    model.detect_file(path)
"""


def cost(command: list[str]) -> tuple[float, float, str]:
    """CPU seconds, peak megabytes and standard output."""
    with tempfile.TemporaryFile("w+") as output:
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{command} failed")
        output.seek(0)
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read()


def files(paths: list[Path], out: Path) -> None:
    for chosen in (paths, paths[:1]):
        names = list(map(str, chosen))
        commands = [*SUNGRECALL, "transcribe", *names, "--out", str(out)], [sys.executable, "-c", BARE_SWIFT, *names]
        ours, bare = np.min([[cost(command)[0] for command in commands] for _ in range(3)], axis=0)
        seconds = sum(soundfile.info(path).duration for path in chosen)
        print(f"{len(chosen)} files, {seconds:.0f} s: {ours:.2f} CPU s, {ours / bare:.2f} × bare swift-f0", flush=True)


def live(paths: list[Path]) -> None:
    delays: dict[str, list[float]] = {"first pitch": [], "first verdict": [], "final note": []}
    for path in paths:
        command = [*SUNGRECALL, "live", str(path.with_suffix(".notes.csv")), "--input", str(path), "--jsonl"]
        first: dict[int, float] = {}
        for event in map(json.loads, cost([*command, "--fast"])[2].splitlines()):
            if event["event"] == "pitch":
                delays["first pitch"].append(event["heard"] - event["time"])
            elif event["event"] == "withdrawn":
                first.pop(event["index"])
            elif event["event"] == "note":
                first.setdefault(event["index"], event["heard"])
                if event["final"]:
                    delays["first verdict"].append(first[event["index"]] - event["onset"])
                    delays["final note"].append(event["heard"] - event["offset"])
    print("95th percentile delay:", ", ".join(f"{k} {1000 * np.percentile(v, 95):.0f} ms" for k, v in delays.items()))
    cpu, seconds = cost(command)[0], soundfile.info(paths[-1]).duration
    print(
        f"live at natural pace, whole command: {100 * cpu / seconds:.1f}% of one core over {seconds:.0f} s", flush=True
    )


def long_recording(song: Path, out: Path) -> None:
    audio = read_audio(song)
    audio = np.pad(audio, (0, 36 * RATE - len(audio)))
    for repeats in (10, 100):
        with soundfile.SoundFile(out / "long.wav", "w", RATE, 1) as file:
            for _ in range(repeats):
                file.write(audio)
        cpu, megabytes, _ = cost([*SUNGRECALL, "transcribe", str(out / "long.wav"), "--out", str(out)])
        onsets = np.loadtxt(out / "long.csv", delimiter=",", skiprows=1)[:, 0]
        second, last = (onsets[onsets // 36 == n] % 36 for n in (1, repeats - 1))
        drift = np.abs(last[:, None] - second).min(axis=1).max()
        print(
            f"{0.6 * repeats:.0f} minutes: {cpu:.1f} CPU s, {megabytes:.0f} MB, drift {1000 * drift:.1f} ms", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--parts", nargs="+", default=["files", "live", "long"], choices=["files", "live", "long"])
    arguments = parser.parse_args()
    paths, song = sorted((arguments.data / "ssvd").glob("*.flac"))[2::5], arguments.data / "vocadito/vocadito_1.flac"
    with tempfile.TemporaryDirectory() as folder:
        if "files" in arguments.parts:
            files(paths, Path(folder))
        if "live" in arguments.parts:
            live([*paths[:6], song])
        if "long" in arguments.parts:
            long_recording(song, Path(folder))


if __name__ == "__main__":
    main()
