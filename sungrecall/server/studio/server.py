"""The studio's web server. Its link holds a key, so that nobody else who can reach it hears the pupils."""

import hmac
import os
import secrets

import uvicorn
from fastapi.responses import FileResponse, Response

from realtime.hearing.trackers import DEFAULT_TRACKER
from sungrecall.formats.limits import MB
from sungrecall.live.listener import warm_up
from sungrecall.server.app import PAGES, bare_app
from sungrecall.server.host.limits import RateLimits
from sungrecall.server.host.network import Network
from sungrecall.server.host.server import server_on
from sungrecall.server.studio.routes import studio_routes
from sungrecall.server.studio.sound import sound_routes
from sungrecall.study.running import RunningStudy
from sungrecall.study.store.folder import DataFolder
from sungrecall.study.store.plans import ServedPlans, store_collection
from sungrecall.study.store.sessions import ID_LETTERS
from sungrecall.study.sung_steps import recover_takes
from sungrecall.trial.profiles import load_profile

LARGEST_FILE = 30 * MB
KEY_LETTERS = 20


def studio_key(folder: DataFolder) -> str:
    """The same at each start, so that a tablet's bookmark lasts. Deleting its file makes a new one."""
    path = folder.path / "studio.key"
    if not path.is_file() or not path.read_text().strip():
        with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write("".join(secrets.choice(ID_LETTERS) for _ in range(KEY_LETTERS)).lower())
    return path.read_text().strip()


def studio_server(folder: DataFolder, network: Network, port: int, key: str) -> uvicorn.Server:
    with folder.writing() as db:
        current = store_collection(db, folder, load_profile())
        running = RunningStudy(folder, ServedPlans(folder, db), current, None, face="studio")
    recover_takes(running)
    warm_up(DEFAULT_TRACKER)

    def is_key(token: str) -> bool:
        return hmac.compare_digest(token.encode(errors="replace"), key.encode())

    app = bare_app(running)
    app.include_router(studio_routes(running, is_key))
    app.include_router(sound_routes(running, is_key))

    @app.get("/")
    def studio_page() -> Response:
        return FileResponse(PAGES / "studio.html")

    return server_on(network, app, port, RateLimits().requests_an_address, microphone=True, largest_body=LARGEST_FILE)
