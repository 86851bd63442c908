"""What the kiosk answers, as lines of `OWNER: FACT`. It runs on the data folder that version 0.1 left."""

import json
import shutil

from websockets.sync.client import connect

from tests.released.outputs import KIOSK_FOLDER, keys
from tests.released.user import PASSCODE, kiosk

CLOSED = ("texts", "result", "flags")  # the first two are recorded elsewhere, and flags come and go with the scoring


def kiosk_routes(scratch):
    with kiosk(KIOSK_FOLDER / "study.toml", shutil.copytree(KIOSK_FOLDER / "data", scratch / "data")) as visitor:
        facts = []

        def call(method, path, body=None, *, owner=None):
            owner = f"{method} {owner or path}"
            status, media_type, content = visitor.call(method, path, body)
            facts.append(f"{owner}: answers {status} with {media_type}")
            facts.extend(keys(owner, content, closed=CLOSED))
            return content

        call("GET", "/")
        call("GET", "/experimenter")
        call("GET", "/api/kiosk")
        _take_part(visitor, call, facts)
        _review(visitor, call)
        return facts


def _take_part(visitor, call, facts):
    visitor.token = call("POST", "/api/sessions", {"id": "P3"})["token"]
    call("PUT", "/api/seat")
    for answer in (True, "30"):  # consent, and a question
        call("POST", "/api/step", {"key": call("GET", "/api/step")["key"], "value": answer})
    call("DELETE", "/api/seat")
    call("POST", "/api/sessions", {"id": "Zoë"})

    visitor.token = call("POST", "/api/sessions", {"id": "Zoë", "returning": True})["token"]
    opening = {"token": visitor.token, "key": call("GET", "/api/step")["key"]}
    with connect(f"ws://{visitor.address}/api/microphone", origin=f"http://{visitor.address}", proxy=None) as socket:
        socket.send(json.dumps(opening))
        for event in map(json.loads, socket):
            facts.extend(keys(f"WebSocket /api/microphone, {event['event']}", event, closed=["feedback"]))
            if event["event"] == "phase":
                facts.append(f"WebSocket /api/microphone, phase: may be {event['phase']}")
                if event["phase"] == "sing":
                    socket.send("finished")


def _review(visitor, call):
    api = "/api/experimenter"
    visitor.token = call("POST", f"{api}/door", {"passcode": PASSCODE})["token"]
    call("GET", f"{api}/participants")
    call("GET", f"{api}/takes?participant=2&flagged=true&page=0")
    call("GET", f"{api}/takes/2")
    call("GET", f"{api}/takes/2/recording")
    call("GET", f"{api}/takes/2/notes")
    call("POST", f"{api}/takes/2/corrections", {"change": "move", "notes": [[0.1, 0.4, 54], [0.4, 0.7, 58]]})
    call("GET", call("POST", f"{api}/takes/2/report")["address"], owner=f"{api}/reports/TICKET")
    call("POST", f"{api}/export?audio=true")
    call("DELETE", f"{api}/participants/1")
    call("DELETE", f"{api}/door")
