"""Many people singing at once at one `sungrecall host`: MIR-QBSH's real recalls, sent at 48 kHz as a page does.

The clients run on the same cores as the server. The peer is one person alone, in the same run.
"""

import argparse
import asyncio
import csv
import json
import random
import sqlite3
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil
import soundfile
import soxr
import tomli_w
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Origin

from benchmarks.retrieval import QBSH
from tests.sungrecall.server.harness import PASSCODE, Json
from tests.sungrecall.server.host.harness import Visitor, chunks, port_in, start_command

RATE = 48_000
CHUNK_SECONDS = 0.1
SONGS = 4
EARLIER_PEOPLE, TAKES_EACH = 10_000, 20
"""Already in the data folder, for a run that comes late in a study."""
SAME_ONSET = 0.05
"""A final note's first verdict is that of the first event with its onset. Its index may have changed since."""
SPREAD_SECONDS = 8
"""People begin at random within one recall's length, unless they are all to begin and end together."""


@dataclass
class Delays:
    verdicts: list[float] = field(default_factory=list)
    standing: list[float] = field(default_factory=list)
    """To the first verdict that was not withdrawn again, as those on a sound that may not be singing are."""
    scores: list[float] = field(default_factory=list)
    spoiled: int = 0


def recalls() -> dict[str, list[list[bytes]]]:
    """By target, for the songs that have the most."""
    by_target: dict[str, list[str]] = {}
    with (QBSH / "manifest.csv").open() as file:
        for row in csv.DictReader(file):
            by_target.setdefault(row["target"], []).append(row["recall"])
    found = {}
    for target in sorted(by_target, key=lambda name: -len(by_target[name]))[:SONGS]:
        audio = (soundfile.read(QBSH / name, dtype="float32") for name in by_target[target])
        found[target] = [chunks(0.7 * soxr.resample(samples, rate, RATE), RATE) for samples, rate in audio]
    return found


async def send_in_time(socket: ClientConnection, audio: list[bytes], began: float) -> float:
    for number, chunk in enumerate(audio, 1):
        await asyncio.sleep(began + number * CHUNK_SECONDS - time.monotonic())
        await socket.send(chunk)
    await socket.send("finished")
    return began + len(audio) * CHUNK_SECONDS


async def sing(person: Visitor, sung: list[bytes], delays: Delays) -> None:
    opening = await asyncio.to_thread(person.opening, RATE)
    origin = Origin(f"http://{person.address}")
    async with connect(f"ws://{person.address}/api/sound", origin=origin, proxy=None, max_size=None) as socket:
        await socket.send(json.dumps(opening))
        seen: list[tuple[float, float]] = []  # each note event's onset, and when it came
        by_index: dict[int, float] = {}
        async for message in socket:
            now = time.monotonic()
            events: list[Json] = [] if isinstance(message, bytes) else json.loads(message)
            for event in events:
                if event["event"] == "begin":
                    began, sending = now, asyncio.create_task(send_in_time(socket, sung, now))
                elif event["event"] == "withdrawn":
                    del by_index[event["index"]]
                elif event["event"] == "note":
                    by_index.setdefault(event["index"], now)
                    seen.append((event["onset"], now))
                    if event["final"]:
                        first = next(came for onset, came in seen if abs(onset - event["onset"]) < SAME_ONSET)
                        delays.verdicts.append(first - began - event["onset"])
                        delays.standing.append(by_index[event["index"]] - began - event["onset"])
                elif event["event"] == "outcome":
                    delays.spoiled += not event.get("done")
                    delays.scores.append(now - await sending)
                    return


async def take_part(person: Visitor, songs: list[list[bytes]], wait: float, delays: Delays) -> None:
    await asyncio.sleep(wait)
    for sung in songs:
        await sing(person, sung, delays)


async def all_take_part(people: list[Visitor], songs: list[list[list[bytes]]], spread: float) -> Delays:
    delays, chance = Delays(), random.Random(0)
    own = ([chance.choice(song) for song in songs] for _ in people)
    await asyncio.gather(
        *(take_part(*each, chance.uniform(0, spread), delays) for each in zip(people, own, strict=True))
    )
    return delays


def fill(database: Path) -> None:
    """With the rows that arrivals and steps search through. The takes' results, which they don't read, are left out."""
    with closing(sqlite3.connect(database)) as db, db:
        people = [(number, f"earlier{number}") for number in range(1, EARLIER_PEOPLE + 1)]
        db.executemany(
            "INSERT INTO participants VALUES (?1, ?2, ?2, NULL)", [(number, label) for number, label in people]
        )
        db.execute("INSERT INTO sessions SELECT id, id, 1, 1, 0, '', iif(id % 10, 'finished', NULL) FROM participants")
        columns = "session, block, trial, attempt, melody, target, conditions, started, status"
        for trial in range(TAKES_EACH):
            db.execute(
                f"INSERT INTO takes ({columns}) SELECT id, 'b', ?, 1, '', '', '', '', 'done' FROM sessions", [trial]
            )


def run(count: int, feedback: str, spread: float, is_late: bool, sung: dict[str, list[list[bytes]]]) -> None:
    """With no stimulus and no pause between trials, so that everyone sings all the time."""
    melodies = [{"melody": str(QBSH / target), "title": target} for target in sung]
    study = {"title": "Load", "feedback": feedback, "silence": 30, "hearings": 0}
    with tempfile.TemporaryDirectory() as scratch:
        path, data = Path(scratch, "study.toml"), Path(scratch, "data")
        path.write_text(tomli_w.dumps(study | {"blocks": [{"type": "recall", "melodies": melodies}]}), "utf-8")
        server, said = start_command(path, "--data", data, "--port", "0", "--passcode", PASSCODE, "--seats", "1000")
        with server:
            try:
                if is_late:
                    fill(data / "study.sqlite")
                people, process = [Visitor(port_in(said)) for _ in range(count)], psutil.Process(server.pid)
                for number, person in enumerate(people):
                    person.sign_in(f"p{number}")
                size_before = (data / "study.sqlite").stat().st_size
                family = [process, *process.children()]
                before = sum(sum(each.cpu_times()[:2]) for each in family)
                delays = asyncio.run(all_take_part(people, list(sung.values()), spread))
                cpu = sum(sum(each.cpu_times()[:2]) for each in family) - before
                memory = sum(each.memory_info().rss for each in family) / 2**20
            finally:
                server.kill()
        seconds = sum(soundfile.info(wav).duration for wav in data.rglob("*.wav"))
        database = ((data / "study.sqlite").stat().st_size - size_before) / len(delays.scores) / 1000
    first, standing = (1000 * np.percentile(each or [0], 95) for each in (delays.verdicts, delays.standing))
    verdicts = f"{first:.0f} ms ({standing:.0f} ms standing)" if delays.verdicts else "none"
    print(
        f"{count:3} people, {feedback:5} feedback, {'spread' if spread else 'in step'}{', late' * is_late}: "
        f"verdicts {verdicts}, score "
        f"{1000 * np.percentile(delays.scores, 95):.0f} ms (both 95th percentile), longest score "
        f"{1000 * max(delays.scores):.0f} ms; {cpu / seconds:.1%} of a core each, {memory:.0f} MB, "
        f"{database:.0f} kB of database a take, {delays.spoiled} of {len(delays.scores)} spoiled",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", metavar="PEOPLE:FEEDBACK[:together|:late]", help="such as 20:live")
    usual = ["1:live", "20:live", "20:live:together", "20:live:late", "40:live", "60:live"]
    sung = recalls()
    for each in parser.parse_args().runs or usual:
        count, feedback, *how = each.split(":")
        run(int(count), feedback, 0 if "together" in how else SPREAD_SECONDS, "late" in how, sung)


if __name__ == "__main__":
    main()
