"""Keeps other sites out. A browser lets any page call 127.0.0.1, so listening on loopback is not enough."""

from typing import Annotated

from fastapi import Depends, Header
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_REQUEST = 2**20
EXPERIMENTER_PREFIX = "/api/experimenter"
RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; media-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _bearer(authorization: Annotated[str, Header()] = "") -> str:
    return authorization.removeprefix("Bearer ")


Token = Annotated[str, Depends(_bearer)]


def loopback_origins(port: int) -> set[str]:
    return {f"http://{name}{'' if port == 80 else f':{port}'}" for name in ("127.0.0.1", "localhost")}


async def refuse(refusal: Response, scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close", "code": 1008})
    else:
        refusal.headers["Connection"] = "close"  # or the server would read the rest of whatever is being sent
        await refusal(scope, receive, send)


class OwnPagesOnly:
    """Host stops DNS rebinding. Origin stops other sites' forms, fetches and WebSockets.

    `largest_body` is for participants' requests, and `microphone` says whether their page may have one.
    """

    def __init__(
        self, app: ASGIApp, origins: set[str], largest_body: int = LARGEST_REQUEST, microphone: bool = False
    ) -> None:
        self._app, self._largest_body = app, largest_body
        self._origins = {origin.partition("://")[2]: origin for origin in origins}
        self._headers = RESPONSE_HEADERS | {"Permissions-Policy": f"microphone=({'self' * microphone}), camera=()"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] != "lifespan" and (refusal := self._refusal(scope)):
            await refuse(refusal, scope, receive, send_with_headers)
        else:
            await self._app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        own = self._origins.get(host)
        if own is None:
            return PlainTextResponse(f"This study answers only as {' or '.join(sorted(self._origins.values()))}.", 403)
        only_reads = scope.get("method") in ("GET", "HEAD")
        # A page that came without HTTPS may load its scripts, to say what is wrong.
        if origin != own and not (only_reads and origin in (None, f"http://{host}")):
            return PlainTextResponse("This study answers only its own pages.", 403)
        largest = LARGEST_REQUEST if scope["path"].startswith(f"{EXPERIMENTER_PREFIX}/takes/") else self._largest_body
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > largest:
            return PlainTextResponse(f"A request must state its length, which may be {largest >> 10} kB at most.", 413)
        return None
