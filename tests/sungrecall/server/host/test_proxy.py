"""The manual's nginx example, in front of a real host, with Chromium singing through it."""

import re
import shutil
import socket
import subprocess
import time

import httpx
import pytest

from tests import sessions
from tests.folders import PROJECT
from tests.sungrecall.server.harness import voice
from tests.sungrecall.server.host.harness import FROM_MEMORY, port_in
from tests.sungrecall.server.kiosk.driving import press, see

MANUAL = (PROJECT / "docs/online.md").read_text("utf-8")


@pytest.fixture
def nginx(tmp_path):
    """Starts it on a port of loopback, with the manual's certificate and configuration."""
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx") or pytest.skip("needs nginx")
    running = []

    def start(port, host_port):
        sessions.command("certificate", "localhost", "127.0.0.1", "--out", tmp_path)
        example = re.search(r"```nginx\n(.*?)```", MANUAL, re.S)[1]
        for theirs, ours in (("443", f"127.0.0.1:{port}"), ("8765", str(host_port)), ("/etc/ssl/sing", str(tmp_path))):
            example = re.sub(rf"(?<= |:){theirs}", ours, example)
        folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        whole = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {example} }}"
        (tmp_path / "nginx.conf").write_text(whole)
        running.append(subprocess.Popen([program, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]))
        while socket.socket().connect_ex(("127.0.0.1", port)):
            assert running[0].poll() is None
            time.sleep(0.02)

    yield start
    for process in running:
        process.kill()
        process.wait()


def test_a_take_comes_through_and_the_experimenters_pages_do_not(nginx, singer, command, write_study, exported):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    _, said = command(
        write_study(f'time_limit = 1\nfeedback = "none"\n{FROM_MEMORY}'), "--address", f"https://localhost:{port}"
    )
    nginx(port, port_in(said))
    page = singer(voice("C4 E4", after=0.05), "--ignore-certificate-errors")
    page.goto(f"https://localhost:{port}/?id=p")
    press(page, "Start")
    see(page, "Melody 1 of 1")
    press(page, "Start")
    page.get_by_role("button", name=re.compile("Finish|Try again")).wait_for()
    assert {round(float(pitch)) for (pitch,) in exported("notes", "pitch")} in (
        {60, 64},
        {60},
        {64},
    )  # a second of a loop
    assert (
        httpx.get(
            f"https://127.0.0.1:{port}/experimenter",
            headers={"Host": f"localhost:{port}"},
            verify=False,
            trust_env=False,
        ).status_code
        == 404
    )
