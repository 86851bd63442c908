"""Every command does a little real work, in a process of its own.

CI also runs this on the newest Python and on the lowest versions that pyproject.toml allows. So the tests reach for
as many dependencies as they can, those of the extras too.
"""

import csv
import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import soundfile
import typer.main
from websockets.sync.client import connect

import sungrecall
from realtime.synth.singer import sing
from sungrecall.cli.main import app
from tests.scoring.melodies import PITCHES, SECONDS, line, with_wrong
from tests.sessions import SCRIPT, write_session
from tests.sungrecall.formats.recordings.encoding import CASES
from tests.sungrecall.server.harness import PASSCODE, Client, Experimenter, Participant
from tests.sungrecall.server.host.harness import Visitor, port_in, quiet, start_command

TESTS = Path(__file__).parent
COMMAND = [sys.executable, "-m", "sungrecall"]
SCALE, SUNG_SCALE = "C4 D4 E4 F4 G4", CASES / "p02.qta"


@pytest.fixture(autouse=True)
def away_from_the_user_s_things(tmp_path, monkeypatch):
    """In an empty folder, with a sound driver that has no devices."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(TESTS / "sungrecall/live/fake_driver"), prepend=os.pathsep)
    monkeypatch.setenv("FAKE_DRIVER", json.dumps({"names": [], "channels": 1}))


def run(*arguments, status=0):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=240)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def recording(notes):
    samples = sing(np.array(notes, dtype=float))
    soundfile.write("take.wav", samples + np.random.default_rng(0).normal(0, 1e-4, len(samples)), 16000)
    return "take.wav"


@contextmanager
def serving(*arguments):
    """The address that the command prints. Its port is the first group."""
    command = [*COMMAND, *arguments, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            said = ""
            while not (address := re.search(r"http://127\.0\.0\.1:(\d+)/\S*", said)):
                more = server.stderr.readline()
                assert more, said
                said += more
            yield address
        finally:
            server.kill()


def test_every_command_has_a_smoke_test_and_help():
    listed = run("--help").stdout
    for name in typer.main.get_command(app).commands:
        assert f"test_{name.replace('-', '_')}" in globals(), f"Add a smoke test of `sungrecall {name}`."
        assert name in listed
    assert "--transpose" in re.sub(r"\x1b\[[\d;]*m", "", run("score", "--help").stdout)


def test_demo():
    assert "12 of 14 notes were right" in run("demo", "--fast").stdout


def test_live():
    result = json.loads(run("live", SCALE, "--input", SUNG_SCALE, "--fast", "--jsonl").stdout.splitlines()[-1])
    assert result["correct_notes"] == 5


def test_score():
    result = json.loads(run("score", SCALE, SUNG_SCALE, "--mode", "recall", "--json", "--report", "a.html").stdout)
    assert result["correct_notes"] == 5
    page = Path("a.html").read_text("utf-8")
    assert "data:audio/mpeg" in page and 'class="notehead"' in page


def test_transcribe():
    run("transcribe", SUNG_SCALE, "--out", "notes", "--format", "csv", "--format", "midi")
    for name in "p02.csv", "p02.mid":
        assert sungrecall.melody(Path("notes", name))[:, 2].round().tolist() == [60, 62, 64, 65, 67]


def test_batch():
    import pyarrow.parquet
    from distributed import LocalCluster

    Path("study.csv").write_text(f"target,recall\n{SCALE},{SUNG_SCALE}\n", encoding="utf-8")
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        run("batch", "study.csv", "--out", "out", "--parquet", "--scheduler", cluster.scheduler_address)
    assert [row["correct_notes"] for row in rows("out/trials.csv")] == ["5"]
    assert pyarrow.parquet.read_table("out/trials.parquet")["correct_notes"].to_pylist() == [5]


def test_split():
    write_session(Path(), script=SCRIPT[:2])
    run("split", "p01.wav", "--targets", "targets", "--out", "out")
    assert [row["melody"] for row in rows("out/manifest.csv")] == ["down"]


def test_import():
    Path("study.csv").write_text(f"target,recall\n{SCALE},{SUNG_SCALE}\n", encoding="utf-8")
    assert "Takes added: 1;" in run("import", "study.csv", "--data", "data").stderr


def test_review():
    shutil.copytree(TESTS / "released/folder_v1/data", "data")
    with serving("review", "data", "--passcode", PASSCODE) as address:
        assert len(Experimenter(int(address[1])).takes("sort=correctness")) == 3


def test_studio():
    with serving("studio") as address:
        teacher = Client(int(address[1]), address[0].partition("=")[2])
        assert teacher.call("POST", "studio/task?width=800&custom=numbers", {"melody": "five-note"})["names"] == list(
            "12345"
        )
        assert teacher.call("GET", "studio/words?language=fr")["texts"]["begin"] == "Chanter"


def test_rescore():
    shutil.copytree(TESTS / "released/folder_v1/data", "data")
    assert "Takes rescored: 3." in run("rescore", "data").stderr


def test_kiosk():
    Path("study.toml").write_text('title = "Smoke"\n[[blocks]]\ntype = "recall"\nmelodies = ["lick"]')
    with serving("kiosk", "study.toml") as address:
        person = Participant(int(address[1]))
        page = person.http.get("/").raise_for_status().text
        script = person.http.get(re.search(r'<script defer src="(.*?)"', page)[1]).raise_for_status()
        assert "javascript" in script.headers["content-type"] and "main.js" in script.text
        request = {"token": person.arrive("ann").token, "key": person.step()["key"]}
        # With a socket of our own, no version of the client looks for a proxy.
        with (
            socket.create_connection(("127.0.0.1", int(address[1]))) as direct,
            connect(f"ws://{person.address}/api/microphone", sock=direct, origin=address[0][:-1]) as microphone,
        ):
            microphone.send(json.dumps(request))
            while json.loads(microphone.recv(120))["event"] != "outcome":
                pass
        assert person.step()["problem"] == "no_device"


def test_certificate():
    subprocess.run([*COMMAND, "certificate", "192.168.1.20", "laptop.local"], check=True, capture_output=True)
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain("certificate/cert.pem", "certificate/key.pem")


def test_host():
    block = '[[blocks]]\ntype = "recall"\nmelodies = [{ melody = "C4", title = "t" }]'
    Path("study.toml").write_text(f'title = "t"\nhearings = 0\n{block}')
    host, said = start_command("study.toml", "--port", "0", "--seats", "1")
    with host:
        try:
            person = Visitor(port_in(said))
            person.sign_in("p")
            assert person.perform(quiet(0.4))["done"]
        finally:
            host.kill()


def test_export():
    stored = TESTS / "released/folder_v1"
    run("export", shutil.copytree(stored / "data", "data"), "--out", "out")
    now, then = rows("out/trials.csv"), rows(stored / "expected/trials.csv")
    assert [row["overall"] for row in now] == [row["overall"] for row in then]


def test_analyse():
    options = ["--measure", "score", "--features", "length", "--out", "results"]
    done = run("analyse", TESTS / "sungrecall/analysis/data/learning.csv", *options)
    assert "participants: 14" in done.stdout and "Condition, b minus a" in done.stdout
    assert json.loads(Path("results/model.json").read_text())["participant_sd"] == pytest.approx(0.173472, abs=1e-5)
    assert (
        "Did you mean"
        in run("analyse", "results/items.csv", "--measure", "trials", "--item", "iten", "--out", "x", status=2).stderr
    )


def test_devices(monkeypatch):
    monkeypatch.setenv("FAKE_DRIVER", json.dumps({"names": ["Built-in"], "channels": 1}))
    assert [device["name"] for device in json.loads(run("devices", "--json").stdout)] == ["Built-in"]


def test_devices_with_the_real_driver(monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    listed = subprocess.run([*COMMAND, "devices"], capture_output=True, encoding="utf-8", timeout=240)
    if "needs the PortAudio library" in listed.stderr:
        pytest.skip("needs PortAudio")
    assert "Microphones" in listed.stdout, listed.stderr


def test_check():
    assert json.loads(run("check", "--input", recording([[2.2, 4.2, 57]]), "--fast", "--json").stdout)["passed"]


def test_calibrate():
    assert "No microphone was found" in run("calibrate", status=2).stderr


def test_range():
    found = run("range", "--input", recording([[0.3, 1.5, 48], [2.5, 3.7, 64]]), "--fast", "--json").stdout
    assert json.loads(found)["range"] == "C3-E4"


def test_refit():
    graded = ["target,recall,jury"]
    for number in range(24):
        target, fails = line(np.roll(PITCHES, number % 3), SECONDS), number % 2
        np.savetxt(f"target{number}.csv", target, delimiter=",")
        np.savetxt(f"recall{number}.csv", with_wrong(target, number % 12, 2 * fails), delimiter=",")
        graded.append(f"target{number}.csv,recall{number}.csv,{'fail' if fails else 'pass'}")
    Path("graded.csv").write_text("\n".join(graded))
    assert "AUC 1.000" in run("refit", "graded.csv", "--out", "lab.toml").stdout
    assert sungrecall.load_profile("lab.toml").calibration.source == "graded.csv"


def test_a_plot_is_drawn():
    from matplotlib.figure import Figure

    figure = Figure()
    sungrecall.score(SCALE, sungrecall.melody(SCALE)).plot(figure.add_subplot())
    figure.savefig("roll.png")
    assert Path("roll.png").read_bytes().startswith(b"\x89PNG")
