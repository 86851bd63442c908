"""The servers of a data folder that no study is running in: the experimenter's pages, and the raters'."""

import uvicorn
from fastapi.responses import RedirectResponse, Response

from sungrecall.server.app import add_experimenter, add_raters, bare_app, server_config
from sungrecall.server.guards import OwnPagesOnly, loopback_origins
from sungrecall.server.host.limits import RateLimits
from sungrecall.server.host.network import Network
from sungrecall.server.host.server import server_on
from sungrecall.study.running import RunningStudy


def review_server(running: RunningStudy, port: int, raters_origin: str | None) -> uvicorn.Server:
    """For this computer alone."""
    app = bare_app(running)
    add_experimenter(app, running, public_origin=raters_origin)
    add_raters(app, running)
    app.add_middleware(OwnPagesOnly, origins=loopback_origins(port))

    @app.get("/")
    def to_the_pages() -> Response:
        return RedirectResponse("/experimenter")

    return uvicorn.Server(server_config(app))


def raters_server(running: RunningStudy, network: Network, port: int) -> uvicorn.Server:
    """For raters at other computers. It has none of the experimenter's routes."""
    app = bare_app(running)
    add_raters(app, running)
    return server_on(network, app, port, RateLimits().requests_an_address, microphone=False)
