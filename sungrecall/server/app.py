"""The web app that a kiosk, a host, a review and the studio all serve."""

import logging
import mimetypes
import os
import socket
import sqlite3
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles

from scoring.errors import InputError
from sungrecall.messages import for_a_page
from sungrecall.server.experimenter.routes import experimenter_routes
from sungrecall.server.guards import EXPERIMENTER_PREFIX, LARGEST_REQUEST
from sungrecall.server.rater import rater_routes
from sungrecall.server.spoken import spoken_routes
from sungrecall.study.running import RunningStudy
from sungrecall.study.texts import Refusal

log = logging.getLogger("sungrecall")
PAGES = Path(__file__).with_name("pages")
PAGE_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def add_participant(app: FastAPI, running: RunningStudy, routes: APIRouter) -> None:
    app.include_router(routes)
    app.include_router(spoken_routes(running))

    @app.get("/")
    def participant_page() -> Response:
        return FileResponse(PAGES / "participant.html")


def add_raters(app: FastAPI, running: RunningStudy) -> None:
    app.include_router(rater_routes(running))

    @app.get("/rate")
    def rater_page() -> Response:
        return FileResponse(PAGES / "rater.html")


def add_experimenter(app: FastAPI, running: RunningStudy, *more: APIRouter, public_origin: str | None = None) -> None:
    """`more` routes are put behind the same passcode. `public_origin` is where others come in, if not here."""
    app.include_router(experimenter_routes(running, public_origin, *more))

    @app.get("/experimenter")
    def experimenter_page() -> Response:
        return FileResponse(PAGES / "experimenter.html")


def bare_app(running: RunningStudy) -> FastAPI:
    """With the pages' files, and what is said of each kind of error."""
    # Python takes types from Windows' registry, which may say text/plain. A browser runs no script of that type.
    for suffix, media_type in PAGE_TYPES.items():
        mimetypes.add_type(media_type, suffix)

    app = FastAPI(openapi_url=None, telemetry={"auto_configure": False})  # nothing leaves this machine
    app.mount("/pages", StaticFiles(directory=PAGES))

    @app.exception_handler(Refusal)
    def refuse(_: Request, refusal: Refusal) -> Response:
        return JSONResponse({"refusal": str(refusal)}, 422)

    @app.exception_handler(InputError)
    def explain(_: Request, error: InputError) -> Response:
        return JSONResponse({"detail": for_a_page(str(error))}, 422)

    @app.exception_handler(RequestValidationError)
    def reject(_: Request, error: RequestValidationError) -> Response:
        invalid = error.errors()[0]
        return JSONResponse({"detail": f"{invalid['loc'][-1]}: {invalid['msg']}"}, 422)

    @app.exception_handler(OSError)
    @app.exception_handler(sqlite3.Error)
    def stop(request: Request, error: Exception) -> Response:
        detail = f"Reading or writing the data in {running.folder.path} failed: {error}"
        log.error(detail)
        for_experimenter = {"detail": detail} if request.url.path.startswith(EXPERIMENTER_PREFIX) else {}
        return JSONResponse({"refusal": "write_failed", **for_experimenter}, 507)

    return app


def listen(port: int, address: str = "127.0.0.1", option: str = "--port") -> socket.socket:
    """Port 0 takes any that is free."""
    try:
        listener = socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno or 0) if isinstance(error, OSError) else "there is no such port"
        raise InputError(f"Port {port} of {address} can't be used ({reason}). Choose another with {option}.") from None
    # Its connections inherit this. asyncio sets it only on sockets of its own, and Nagle's algorithm costs 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_config(app: FastAPI, **changes: Any) -> uvicorn.Config:
    usual: dict[str, Any] = {
        "log_level": "warning",
        "lifespan": "off",
        "proxy_headers": False,
        "server_header": False,
        "ws_max_size": LARGEST_REQUEST,
        "ws_per_message_deflate": False,
        "timeout_graceful_shutdown": 10,
    }
    return uvicorn.Config(app, **usual | changes)
