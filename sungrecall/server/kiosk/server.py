"""A kiosk's web server."""

import socket

import uvicorn

from realtime.hearing.trackers import DEFAULT_TRACKER
from sungrecall.live.listener import warm_up
from sungrecall.server.app import add_experimenter, add_participant, add_raters, bare_app, server_config
from sungrecall.server.guards import OwnPagesOnly, loopback_origins
from sungrecall.server.kiosk.routes import participant_routes
from sungrecall.study.running import RunningStudy
from sungrecall.study.sung_steps import recover_takes


def make_server(kiosk: RunningStudy, listener: socket.socket) -> uvicorn.Server:
    """Call `run([listener])` on it."""
    recover_takes(kiosk)
    warm_up(DEFAULT_TRACKER)
    app = bare_app(kiosk)
    add_participant(app, kiosk, participant_routes(kiosk))
    add_experimenter(app, kiosk)
    add_raters(app, kiosk)
    app.add_middleware(OwnPagesOnly, origins=loopback_origins(listener.getsockname()[1]))
    return uvicorn.Server(server_config(app))
