"""SIGKILL at random moments. Each server is forked from a process that has done the slow imports."""

import hashlib
import json
import multiprocessing
import random
import sys
import threading
import time
from contextlib import suppress

import httpx
import pytest
import soundfile
from websockets.exceptions import WebSocketException

from sungrecall.live.replay import Replay
from sungrecall.study.store.folder import open_folder
from tests.sungrecall.server.harness import RATE, Participant, serve_until_told, voice

STUDY = """feedback = "live"\nattempts = 2\n[[blocks]]\ntype = "recall"\norder = "shuffled"
generate = { seed = 1, length = 3, count = 400 }"""
KILLS = 20


@pytest.mark.long
@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL and fork")
def test_no_finished_take_is_lost_or_doubled(write_study, tmp_path):
    study, data, audio = write_study(STUDY), tmp_path / "data", tmp_path / "voice.wav"
    soundfile.write(audio, voice("C4:0.5 E4:0.5", after=0.1)[: 3 * RATE // 4], RATE)
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(
        ["pytest", "tests.sungrecall.server.harness", "realtime.hearing.transcriber", "httpcore", "pydantic.v1"]
    )
    chance = random.Random(20)
    finished, shown, token = [], {}, ""

    def look(person):
        step = person.step()
        assert shown.setdefault(step["trial"], step["target"]) == step["target"]
        return step["trial"], step["attempt"]

    for life in range(KILLS + 1):
        here, there = processes.Pipe()
        server = processes.Process(target=serve_until_told, args=(study, data, Replay(audio, fast=True), there))
        server.start()
        try:
            assert here.poll(60)
            person = Participant(here.recv(), token)
            if life % 4 == 0:  # the tab was lost too
                token = person.arrive("p").token
            due = [(trial, attempt) for trial in range(1, 401) for attempt in (1, 2)][len(finished) :]
            # A kill between the commit and the reply leaves one take that is stored but was never announced.
            if look(person) == due[1] and life:
                finished.append(due.pop(0))
            assert look(person) == due[0]
            if life in (0, KILLS):
                began = time.monotonic()
                assert person.sing()["done"]
                finished.append(due.pop(0))
                take_seconds = time.monotonic() - began
            if life == KILLS:
                break
            threading.Timer(chance.uniform(0, 2) * take_seconds, server.kill).start()
            with suppress(httpx.TransportError, WebSocketException, OSError):
                while True:
                    assert look(person) == due[0]
                    assert person.sing()["done"]
                    finished.append(due.pop(0))
            server.join()
            assert server.exitcode == -9
        finally:
            server.kill()
            server.join()

    folder = open_folder(data)
    with folder.reading() as db:
        assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
        takes = db.execute("SELECT * FROM takes LEFT JOIN transcriptions ON take = id ORDER BY id").fetchall()
    done = [take for take in takes if take["status"] == "done"]
    assert [(take["trial"], take["attempt"]) for take in done] == finished
    for take in done:
        wav, result = folder.audio(1, take["id"]), json.loads(take["result"])
        assert soundfile.info(wav).frames == soundfile.info(audio).frames
        assert hashlib.sha256(wav.read_bytes()).hexdigest() == result["provenance"]["audio_sha256"]
        assert len(result["notes"]) == 2
    cut_off = [take for take in takes if take["status"] != "done"]
    assert len(cut_off) >= KILLS / 4
    assert all(take["status"] == "spoiled" and "aborted" in take["flags"] for take in cut_off)
    assert {int(path.stem) for path in data.rglob("*.wav")} <= {take["id"] for take in takes}
