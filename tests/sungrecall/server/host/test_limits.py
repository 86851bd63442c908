"""Input that is too large, endless or too fast, and who may reach the host. All of it on loopback."""

import json
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from scoring.errors import InputError
from sungrecall.cli.main import app
from sungrecall.server.host.guards import client_network
from sungrecall.server.host.rate_limit import RateLimit
from tests.sungrecall.server.harness import PASSCODE, voice
from tests.sungrecall.server.host.harness import Visitor, chunks, port_in, quiet

SING = '[[blocks]]\ntype = "recall"\nhearings = 0\nmelodies = [{ melody = "C4 E4", title = "t" }]\n'
PUBLIC = "https://sing.example.org"


@pytest.mark.parametrize(
    ("messages", "code"),
    [
        (chunks(quiet(5)), 1008),
        ([bytes(2**16 + 2)], 1009),
        ([b"\0\0"] * 30, 1008),
        (["dropout"] * 30, 1008),
        (["hello"], 1008),
        ([b"\0"], 1008),
    ],
    ids=["too fast", "too large", "scraps", "signals", "unknown", "half a sample"],
)
def test_what_no_page_sends_closes_the_socket_and_harms_nobody(hall, messages, code):
    site = hall(SING, paced=True)
    person, other = site.arrive("p"), site.arrive("other")
    with person.wire(person.opening()) as wire, pytest.raises(ConnectionClosed) as closed:
        wire.until("begin")
        wire.send(messages)
        wire.until("nothing")
    assert closed.value.rcvd.code == code
    assert other.perform(voice("bpm=240 C4 E4", after=0.1)[:15_000])["done"]
    assert [take["status"] for take in site.experimenter().takes()].count("done") == 1


def test_endless_singing_ends_at_the_time_limit(hall, exported):
    person = hall(f"time_limit = 1\n{SING}").arrive("p")
    assert person.perform(voice("C4 E4 C4 E4 C4 E4"))["done"]
    assert "time_limit" in exported("trials", "flags")[0][0]
    assert person.step()["type"] == "goodbye"


@pytest.mark.parametrize("browser", [{"rate": 10**6}, {"rate": 0}, {"rate": 16000, "agent": "x" * 301}])
def test_an_impossible_opening_is_refused(hall, browser):
    person = hall(SING).arrive("p")
    with person.wire(person.opening() | {"browser": browser}) as wire, pytest.raises(ConnectionClosed, match="1008"):
        wire.until("resume")


def test_large_and_unmeasured_requests_are_refused_unread(hall):
    port = hall(SING).port
    opening = f"POST /api/sessions HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nOrigin: http://127.0.0.1:{port}\r\n"
    for length in ("Content-Length: 40000", f"Content-Length: {10**12}", "Transfer-Encoding: chunked"):
        with socket.create_connection(("127.0.0.1", port), timeout=10) as connection:
            connection.sendall(f"{opening}{length}\r\n\r\n".encode())
            assert connection.makefile("rb").read().startswith(b"HTTP/1.1 413")  # and then it is closed


@pytest.mark.parametrize(
    "begun", ["", "GET / HTTP/1.1\r\nX: ", "POST /api/sessions HTTP/1.1\r\n{head}Content-Length: 999\r\n\r\n"]
)
def test_a_request_that_trickles_in_is_cut_off(hall, monkeypatch, begun):
    monkeypatch.setattr("sungrecall.server.host.guards.SECONDS_TO_ASK", 0.1)
    port = hall(SING).port
    with socket.create_connection(("127.0.0.1", port)) as connection, pytest.raises(ConnectionError):
        connection.sendall(begun.format(head=f"Host: 127.0.0.1:{port}\r\nOrigin: http://127.0.0.1:{port}\r\n").encode())
        for _ in range(500):
            time.sleep(0.02)
            connection.sendall(b"G")


def test_a_silent_socket_and_too_many_connections_are_closed(hall, monkeypatch):
    monkeypatch.setattr("sungrecall.server.host.relay.SECONDS_TO_ASK", 0.1)
    monkeypatch.setattr("sungrecall.server.host.guards.CONNECTIONS_AN_ADDRESS", 3)
    port = hall(SING).port
    with ExitStack() as held:
        *_, last = (held.enter_context(socket.create_connection(("127.0.0.1", port), timeout=3)) for _ in range(4))
        assert last.recv(1) == b""
    time.sleep(0.1)
    with (
        connect(f"ws://127.0.0.1:{port}/api/sound", origin=f"http://127.0.0.1:{port}", proxy=None) as silent,
        pytest.raises(ConnectionClosed),
    ):
        silent.recv(10)


def test_requests_and_arrivals_are_rationed(hall):
    site = hall(SING)
    site.host.rate_limits.arrivals_an_address = RateLimit(burst=4, per_second=0.001)
    person, other, guesser = site.arrive("p"), site.arrive("other"), Visitor(site.port)
    assert 429 in (person.request("GET", "seat").status_code for _ in range(1000))
    assert other.request("GET", "seat").status_code == 200
    refusals = [guesser.sign_in("p", code=code)["refusal"] for code in ("AAAA", "CCCC", "DDDD", person.code)]
    assert refusals == ["code_wrong", "code_wrong", "too_many_arrivals", "too_many_arrivals"]


@given(st.integers(1, 50), st.lists(st.integers(0, 2), max_size=120))
def test_an_allowance_gives_each_key_its_burst_and_no_more(burst, keys):
    allowance = RateLimit(burst, per_second=1e-4)
    granted = [key for key in keys if allowance.take(key)]
    assert [granted.count(key) for key in range(3)] == [min(keys.count(key), burst) for key in range(3)]


def test_the_addresses_of_one_ipv6_network_count_as_one():
    assert client_network("2001:db8::1") == client_network(" 2001:db8::ffff") != client_network("2001:db8:0:1::1")
    assert client_network("::ffff:192.0.2.1") == client_network("192.0.2.1") != client_network("192.0.2.2")


def test_visits_disk_and_spoiled_takes_have_a_limit(hall, monkeypatch):
    monkeypatch.setattr("sungrecall.server.host.sound_steps.MOST_FAULTS", 2)
    site = hall(f"attempts = 9\n{SING}", visits=2, disk_bytes=10**5)
    spoiler, singer = site.arrive("spoiler"), site.arrive("singer")
    assert Visitor(site.port).sign_in("third") == {"refusal": "study_full"}
    assert [spoiler.perform(quiet(0.1), "hidden").get("refusal") for _ in range(3)] == [None, None, "too_many_faults"]
    assert [singer.perform(voice("C4 E4")).get("refusal") for _ in range(3)] == [None, None, "write_failed"]
    assert Visitor(hall(SING, disk_bytes=10**5).port).sign_in("third") == {"refusal": "study_full"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--listen 0.0.0.0", "Give the --address"),
        (f"--listen 0.0.0.0 --address {PUBLIC}", "must travel by HTTPS"),
        ("--address http://sing.example.org", "must begin with https"),
        (f"--address {PUBLIC}/study", "no path"),
        (f"--address {PUBLIC} --cert a.pem", "both --cert and --key"),
        (f"--address {PUBLIC} --cert a.pem --key a.key", "can't be used"),
        ("--listen lab-pc", "takes an IP address"),
        (f"--address {PUBLIC} --open-experimenter", "16 characters or more"),
        (f"--address {PUBLIC} --open-experimenter --passcode aaaabbbbaaaabbbb", "8 different"),
    ],
)
def test_it_does_not_start_unsafely(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        CliRunner().invoke(app, ["host", "--data", str(tmp_path / "data"), *options.split()], catch_exceptions=False)
    assert not (tmp_path / "data").exists()


def test_behind_a_proxy_it_answers_only_as_its_address_and_keeps_the_experimenter_apart(command, write_study):
    _, said = command(write_study(SING), "--address", f"{PUBLIC.upper()}:443/")
    public, private = port_in(said), port_in(said, "Experimenter")
    own = {"Host": "sing.example.org", "Origin": PUBLIC}
    with httpx.Client(base_url=f"http://127.0.0.1:{public}", trust_env=False) as client:
        assert client.get("/").status_code == 403
        page = client.get("/", headers=own)
        assert "default-src 'self'" in page.headers["Content-Security-Policy"]
        assert page.headers["Permissions-Policy"].startswith("microphone=(self)")
        for origin in ("https://evil.example", "http://sing.example.org", "null"):
            assert client.post("/api/sessions", json={"id": "p"}, headers=own | {"Origin": origin}).status_code == 403
        with pytest.raises(InvalidStatus), socket.create_connection(("127.0.0.1", public)) as connection:
            connect("ws://sing.example.org/api/sound", sock=connection, origin="https://evil.example")
        assert client.get("/experimenter", headers=own).status_code == 404
        assert client.post("/api/experimenter/door", json={"passcode": PASSCODE}, headers=own).status_code == 404

        def arrive(claimed, real):
            headers = own | {"X-Forwarded-For": f"{claimed}, {real}"}
            return client.post("/api/sessions", json={"id": "p", "code": "A"}, headers=headers).json().get("refusal")

        assert "too_many_arrivals" in (arrive(f"192.0.2.{number}", "198.51.100.1") for number in range(200))
        assert arrive("198.51.100.1", "198.51.100.2") == "code_wrong"

    inside = f"http://127.0.0.1:{private}"
    door = httpx.post(
        f"{inside}/api/experimenter/door", json={"passcode": PASSCODE}, headers={"Origin": inside}, trust_env=False
    )
    assert "token" in door.json()
    assert httpx.get(f"{inside}/experimenter", headers=own, trust_env=False).status_code == 403


def test_only_the_proxy_that_is_named_may_connect(command, write_study):
    _, said = command(write_study(SING), "--address", PUBLIC, "--proxy", "127.0.0.2")
    for sender, status in (("127.0.0.1", 403), ("127.0.0.2", 200)):
        with httpx.Client(transport=httpx.HTTPTransport(local_address=sender), trust_env=False) as client:
            assert (
                client.get(f"http://127.0.0.1:{port_in(said)}/", headers={"Host": "sing.example.org"}).status_code
                == status
            )


def test_with_its_own_certificate_and_a_strong_password(command, write_study, tmp_path):
    pem, key, password = tmp_path / "cert.pem", tmp_path / "key.pem", "four plain words at least"
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost", "-keyout", key, "-out", pem]
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names], check=True, capture_output=True
    )
    options = ["--address", "https://localhost", "--cert", pem, "--key", key, "--open-experimenter"]
    _, said = command(write_study(SING), *options, passcode=password)
    trusting, own = ssl.create_default_context(cafile=pem), {"Host": "localhost", "Origin": "https://localhost"}
    with httpx.Client(
        base_url=f"https://localhost:{port_in(said)}", verify=trusting, headers=own, trust_env=False
    ) as client:
        assert client.post("/api/experimenter/door", json={"passcode": password}).status_code == 200
        token = client.post("/api/sessions", json={"id": "p"}).json()["token"]
        with pytest.raises(httpx.TransportError):
            client.get(f"http://localhost:{port_in(said)}/")
    with (
        socket.create_connection(("127.0.0.1", port_in(said))) as connection,
        connect("wss://localhost/api/sound", sock=connection, ssl=trusting, origin="https://localhost") as secure,
    ):
        secure.send(
            json.dumps({"token": token, "key": "recall/trial:1.1", "transfer": "a", "browser": {"rate": 16000}})
        )
        assert json.loads(secure.recv(10))[0]["event"] == "resume"
