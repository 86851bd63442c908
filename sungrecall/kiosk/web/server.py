"""The kiosk's web server."""

import logging
import mimetypes
import os
import socket
import sqlite3
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles

from realtime.hearing.trackers import DEFAULT_TRACKER
from scoring.errors import InputError
from sungrecall.kiosk.state import Kiosk
from sungrecall.kiosk.sung_steps import recover_takes
from sungrecall.kiosk.texts import Refusal
from sungrecall.kiosk.web.experimenter_routes import experimenter_routes
from sungrecall.kiosk.web.guards import LARGEST_REQUEST, OwnPagesOnly
from sungrecall.kiosk.web.participant_routes import participant_routes
from sungrecall.live.listener import warm_up

log = logging.getLogger("sungrecall.kiosk")
PAGES = Path(__file__).with_name("pages")
PAGE_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def make_app(kiosk: Kiosk, port: int) -> FastAPI:
    # Python takes types from Windows' registry, which may say text/plain. A browser runs no script of that type.
    for suffix, media_type in PAGE_TYPES.items():
        mimetypes.add_type(media_type, suffix)

    app = FastAPI(openapi_url=None, telemetry={"auto_configure": False})  # nothing leaves this machine
    app.add_middleware(OwnPagesOnly, port=port)
    app.include_router(participant_routes(kiosk))
    app.include_router(experimenter_routes(kiosk))
    app.mount("/pages", StaticFiles(directory=PAGES))

    @app.get("/")
    def participant_page() -> Response:
        return FileResponse(PAGES / "participant.html")

    @app.get("/experimenter")
    def experimenter_page() -> Response:
        return FileResponse(PAGES / "experimenter.html")

    @app.exception_handler(Refusal)
    def refuse(_: Request, refusal: Refusal) -> Response:
        return JSONResponse({"refusal": str(refusal)}, 422)

    @app.exception_handler(InputError)
    def explain(_: Request, error: InputError) -> Response:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(RequestValidationError)
    def reject(_: Request, error: RequestValidationError) -> Response:
        invalid = error.errors()[0]
        return JSONResponse({"detail": f"{invalid['loc'][-1]}: {invalid['msg']}"}, 422)

    @app.exception_handler(OSError)
    @app.exception_handler(sqlite3.Error)
    def stop(_: Request, error: Exception) -> Response:
        detail = f"Reading or writing the data in {kiosk.folder.path} failed: {error}"
        log.error(detail)
        return JSONResponse({"refusal": "write_failed", "detail": detail}, 507)

    return app


def listen(port: int) -> socket.socket:
    """On loopback only. Port 0 takes any that is free."""
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Port {port} can't be used ({reason}). Choose another with --port.") from None


def make_server(kiosk: Kiosk, listener: socket.socket) -> uvicorn.Server:
    """Call `run([listener])` on it."""
    recover_takes(kiosk)
    warm_up(DEFAULT_TRACKER)
    config = uvicorn.Config(
        make_app(kiosk, listener.getsockname()[1]),
        log_level="warning",
        lifespan="off",
        proxy_headers=False,
        ws_max_size=LARGEST_REQUEST,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=10,
    )
    return uvicorn.Server(config)
