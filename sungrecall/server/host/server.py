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
from sungrecall.live.listener import warm_up
from sungrecall.server.app import add_experimenter, add_participant, add_raters, bare_app, server_config
from sungrecall.server.guards import OwnPagesOnly, loopback_origins
from sungrecall.server.host.guards import LimitEachAddress, timed_protocol
from sungrecall.server.host.limits import LARGEST_BODY, LARGEST_MESSAGE
from sungrecall.server.host.network import Network
from sungrecall.server.host.rate_limit import RateLimit
from sungrecall.server.host.routes import participant_routes, presence_routes
from sungrecall.server.host.state import Host
from sungrecall.server.host.transfer import BRIEF
from sungrecall.server.host.upkeep import keep_up
from sungrecall.study.microphone_steps import WIND_DOWN_SECONDS


def participant_server(host: Host, network: Network, port: int, *, with_experimenter: bool) -> uvicorn.Server:
    warm_up(DEFAULT_TRACKER)
    app = bare_app(host)
    add_participant(app, host, participant_routes(host))
    if with_experimenter:
        add_experimenter(app, host, presence_routes(host))
    add_raters(app, host)
    return server_on(network, app, port, host.rate_limits.requests_an_address, microphone=True)


def server_on(
    network: Network,
    app: FastAPI,
    port: int,
    rate_limit: RateLimit,
    *,
    microphone: bool,
    largest_body: int = LARGEST_BODY,
) -> uvicorn.Server:
    """With all that guards an app that strangers may reach."""
    origins = {network.origin} if network.origin else loopback_origins(port)
    app.add_middleware(OwnPagesOnly, origins=origins, largest_body=largest_body, microphone=microphone)
    app.add_middleware(LimitEachAddress, rate_limit=rate_limit, proxy=network.proxy)
    secure = {"ssl_certfile": network.certificate, "ssl_keyfile": network.key} if network.certificate else {}
    return uvicorn.Server(server_config(app, ws_max_size=LARGEST_MESSAGE, http=timed_protocol(network.proxy), **secure))


def experimenter_server(host: Host, public_origin: str, port: int) -> uvicorn.Server:
    """It has a port of its own, because behind a proxy every stranger comes from loopback too."""
    app: FastAPI = bare_app(host)
    add_experimenter(app, host, presence_routes(host), public_origin=public_origin)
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
        for transfer in list(host.transfers.values()):
            transfer.let_go()
        deadline = time.monotonic() + WIND_DOWN_SECONDS
        while host.running_transfers() and time.monotonic() < deadline:
            time.sleep(BRIEF)
