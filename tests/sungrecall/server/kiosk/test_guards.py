import mimetypes

import pytest
from fastapi import HTTPException
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from sungrecall.server.app import PAGES, listen
from sungrecall.server.experimenter.passcode import Login, settle_passcode
from sungrecall.study.store.folder import claim_folder
from tests.sungrecall.server.harness import PASSCODE, Client, Participant, voice

RECALL = '[[blocks]]\ntype = "recall"\nmelodies = ["C4 E4"]\n'


def test_it_listens_on_loopback_only():
    with listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_only_the_kiosks_own_pages_are_answered(lab):
    kiosk = lab(RECALL)
    http, own = Client(kiosk.port).http, f"127.0.0.1:{kiosk.port}"
    assert "frame-ancestors 'none'" in http.get("/").raise_for_status().headers["content-security-policy"]
    assert http.get("/", headers={"Host": f"localhost:{kiosk.port}"}).status_code == 200
    for host in (f"other.example:{kiosk.port}", f"{own}.example", "127.0.0.1"):
        assert http.get("/api/kiosk", headers={"Host": host}).status_code == 403
    for origin in (None, "null", "http://other.example", "http://127.0.0.1:1", f"http://{own}.example"):
        headers = {"Origin": origin} if origin else {}
        assert http.post("/api/sessions", json={"id": "p"}, headers=headers).status_code == 403
        with (
            pytest.raises(InvalidStatus, match="403"),
            connect(f"ws://{own}/api/microphone", origin=origin, proxy=None),
        ):
            pass
    assert Client(kiosk.port).request("POST", "sessions", {"id": "p" * 2**20}).status_code == 413
    assert http.get("/pages/%2e%2e/schema.sql").status_code == 404
    assert kiosk.experimenter().call("GET", "participants")["participants"] == []


def test_pages_keep_their_types_where_the_system_calls_them_plain_text(lab, monkeypatch):
    files = [path for path in PAGES.rglob("*") if path.is_file()]
    mimetypes.init()
    for path in files:
        monkeypatch.setitem(mimetypes.types_map, path.suffix, "text/plain")  # as Windows' registry can
    assert mimetypes.guess_type("main.js")[0] == "text/plain"

    http = Client(lab(RECALL).port).http
    served = {(path.suffix, http.get(f"/pages/{path.relative_to(PAGES)}").headers["content-type"]) for path in files}
    assert served == {
        (".html", "text/html; charset=utf-8"),
        (".js", "text/javascript; charset=utf-8"),
        (".css", "text/css; charset=utf-8"),
        (".svg", "image/svg+xml"),
    }
    assert http.get("/").headers["content-type"] == "text/html; charset=utf-8"


def test_the_microphone_needs_the_seat(lab):
    kiosk = lab(RECALL)
    key = kiosk.arrive("p").step()["key"]
    kiosk.singer.script.append(voice("C4 E4"))
    with pytest.raises(ConnectionClosed):
        Participant(kiosk.port, "made-up").sing(key)
    assert len(kiosk.singer.script) == 1


def test_a_participant_reaches_nothing_of_the_experimenters(lab):
    kiosk = lab(RECALL)
    person, experimenter = kiosk.arrive("p"), kiosk.experimenter()
    kiosk.perform(person, voice("C4 E4"))
    reads = ("participants", "takes", "takes/1", "takes/1/recording", "takes/1/notes")
    routes = [*(("GET", path) for path in reads), ("POST", "takes/1/report"), ("POST", "export")]
    for method, path in [*routes, ("POST", "takes/1/corrections"), ("DELETE", "participants/1")]:
        assert person.request(method, f"experimenter/{path}").status_code == 401
    for method, path in routes:
        assert experimenter.request(method, path).status_code == 200
    report = experimenter.call("POST", "takes/1/report")["address"]
    assert [experimenter.http.get(report).status_code for _ in range(2)] == [200, 404]
    experimenter.call("DELETE", "door")
    assert experimenter.request("GET", "takes").status_code == 401


def test_guesses_are_slowed_and_a_token_lapses(tmp_path):
    now = [0]

    def status(action, *arguments):
        with pytest.raises(HTTPException) as refused:
            action(*arguments)
        return refused.value.status_code

    with claim_folder(tmp_path) as folder:
        settle_passcode(folder, PASSCODE)
        door = Login(folder, lambda: now[0])
        assert [status(door.sign_in, "guess") for _ in range(6)] == [401] * 5 + [429]
        assert status(door.sign_in, PASSCODE) == 429
        now[0] += 31
        assert status(door.sign_in, "guess") == 401
        now[0] += 31
        assert status(door.sign_in, PASSCODE) == 429
        now[0] += 31
        door.admit(token := door.sign_in(PASSCODE))
        now[0] += 601
        assert status(door.admit, token) == 401


def test_each_folder_gets_a_passcode_of_its_own_which_is_not_stored(tmp_path):
    with claim_folder(tmp_path / "a") as first, claim_folder(tmp_path / "b") as second:
        passcode = settle_passcode(first, None)
        assert passcode != settle_passcode(second, None)
        assert settle_passcode(first, None) is None
        assert Login(first).sign_in(passcode)
        assert passcode.encode() not in first.database.read_bytes()
