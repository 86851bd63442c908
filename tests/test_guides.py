"""The commands of each guide, in order, end in what it says that they do."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import uvicorn
from typer.testing import CliRunner

from sungrecall.cli.main import app
from tests.folders import PROJECT, RELEASED
from tests.sessions import write_session
from tests.studies import record

RESULTS = {
    "teach": ["studio-data/study.sqlite"],
    "score": ["take.html", "scores/index.html", "cuts/session.html", "results/study.html"],
    "lab": ["tables/trials.csv"],
    "online": ["tables/trials.csv"],
    "publish": ["results/study.html", "archive/dictionary.csv"],
}
SERVERS = ("studio", "review", "kiosk", "host")


@pytest.mark.parametrize("guide", RESULTS)
def test_a_guide(guide, tmp_path, monkeypatch):
    """A server gets any free port of loopback, and is stopped once it has started."""
    served = []

    async def stop_at_once(server):
        served.append(server.started)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(uvicorn.Server, "main_loop", stop_at_once)
    monkeypatch.setattr("sungrecall.server.kiosk.browser.has_screen", lambda: False)
    monkeypatch.setattr("sungrecall.server.readiness.cautions", lambda *_: [])  # it would look for sound devices
    monkeypatch.setattr("gc.freeze", lambda: None)
    text = (PROJECT / f"docs/{guide}.md").read_text("utf-8")
    if guide == "score":
        record(Path("take.wav"))
        write_session(Path(), "session.wav")
        Path("manifest.csv").write_text(re.search(r"^participant,.*\n.*\n", text, re.MULTILINE)[0])
    if guide == "publish":
        shutil.copytree(RELEASED / "folder_v5/data", "study-data")

    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        for line in block.strip().splitlines():
            command, _, output = line.replace("0.0.0.0", "127.0.0.1").partition(" > ")
            _, *words = shlex.split(command)
            outcome = CliRunner().invoke(app, words + ["--port", "0"] * (words[0] in SERVERS), catch_exceptions=False)
            assert outcome.exit_code == 0, outcome.stderr
            if output:
                Path(output).write_text(outcome.stdout, "utf-8")
    assert all(Path(result).is_file() for result in RESULTS[guide])
    assert all(served) and bool(served) == (guide != "publish")
