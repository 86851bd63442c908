"""A host's web servers: the participants', and if that is public, another on loopback for the experimenter."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI
from fastapi.responses import RedirectResponse, Response

from realtime.hearing.trackers import DEFAULT_TRACKER
from sungrecall.kiosk.host.guards import LimitEachAddress, impatient_protocol
from sungrecall.kiosk.host.limits import LARGEST_BODY, LARGEST_MESSAGE
from sungrecall.kiosk.host.line import BRIEF
from sungrecall.kiosk.host.reach import Reach
from sungrecall.kiosk.host.routes import participant_routes, presence_routes
from sungrecall.kiosk.host.state import Host
from sungrecall.kiosk.host.upkeep import keep_up
from sungrecall.kiosk.microphone_steps import WIND_DOWN_SECONDS
from sungrecall.kiosk.web.guards import OwnPagesOnly, loopback_origins
from sungrecall.kiosk.web.server import add_experimenter, add_participant, bare_app, server_config
from sungrecall.live.listener import warm_up


def participant_server(host: Host, reach: Reach, port: int, *, with_experimenter: bool) -> uvicorn.Server:
    warm_up(DEFAULT_TRACKER)
    app = bare_app(host)
    add_participant(app, participant_routes(host))
    if with_experimenter:
        add_experimenter(app, host, presence_routes(host))
    origins = {reach.origin} if reach.origin else loopback_origins(port)
    app.add_middleware(OwnPagesOnly, origins=origins, largest_body=LARGEST_BODY, microphone=True)
    app.add_middleware(LimitEachAddress, allowance=host.allowances.requests_an_address, proxy=reach.proxy)
    secure = {"ssl_certfile": reach.certificate, "ssl_keyfile": reach.key} if reach.certificate else {}
    return uvicorn.Server(
        server_config(app, ws_max_size=LARGEST_MESSAGE, http=impatient_protocol(reach.proxy), **secure)
    )


def experimenter_server(host: Host, public_origin: str, port: int) -> uvicorn.Server:
    """It has a port of its own, because behind a proxy every stranger comes from loopback too."""
    app: FastAPI = bare_app(host)
    add_experimenter(app, host, presence_routes(host))
    app.add_middleware(OwnPagesOnly, origins=loopback_origins(port))

    @app.get("/")
    def to_the_study() -> Response:
        return RedirectResponse(public_origin)

    return uvicorn.Server(server_config(app))


@contextmanager
def beside(server: uvicorn.Server, listener: socket.socket) -> Iterator[None]:
    """Run a server on a thread."""
    thread = threading.Thread(target=server.run, args=([listener],), name="server")
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def kept_up(host: Host) -> Iterator[None]:
    """At its end, takes that have come whole are stored. The rest are left for their pages to send again."""
    stop = threading.Event()
    threading.Thread(target=keep_up, args=(host, stop), name="upkeep", daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        for line in list(host.lines.values()):
            line.let_go()
        deadline = time.monotonic() + WIND_DOWN_SECONDS
        while host.running_lines() and time.monotonic() < deadline:
            time.sleep(BRIEF)
