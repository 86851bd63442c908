"""What stands between a stranger and the routes, beside the checks of Host and Origin in `server/guards.py`."""

import asyncio
import ipaddress
from collections import Counter
from typing import Any

import h11
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from sungrecall.server.guards import refuse
from sungrecall.server.host.limits import CONNECTIONS_AN_ADDRESS, SECONDS_TO_ASK
from sungrecall.server.host.rate_limit import RateLimit

IPV6_NETWORK_BITS = 64
"""One home or school has all the IPv6 addresses that begin alike for this long."""


def client_network(address: str) -> str:
    try:
        ip = ipaddress.ip_address(address.strip())
    except ValueError:
        return "unknown"
    if isinstance(ip, ipaddress.IPv4Address) or ip.ipv4_mapped:
        return str(getattr(ip, "ipv4_mapped", ip))
    return str(ipaddress.ip_network((int(ip), IPV6_NETWORK_BITS), strict=False))


class LimitEachAddress:
    """It puts the sender in `scope["client_network"]`. Behind a proxy, that is the last whom the proxy names."""

    def __init__(self, app: ASGIApp, rate_limit: RateLimit, proxy: str | None) -> None:
        self._app, self._rate_limit, self._proxy = app, rate_limit, proxy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        sender = scope["client"][0] if scope.get("client") else ""
        if self._proxy:
            if sender != self._proxy:
                return await refuse(PlainTextResponse("Only the proxy may connect here.", 403), scope, receive, send)
            forwarded = ",".join(Headers(scope=scope).getlist("x-forwarded-for"))
            sender = forwarded.rpartition(",")[2] or sender
        scope["client_network"] = client_network(sender)
        if not self._rate_limit.take(scope["client_network"]):
            too_many = PlainTextResponse("Too many requests.", 429, {"Retry-After": "1"})
            return await refuse(too_many, scope, receive, send)
        await self._app(scope, receive, send)


def timed_protocol(proxy: str | None) -> type[asyncio.Protocol]:
    """uvicorn waits for ever for a request that trickles in, and on any number of connections."""
    open_to = Counter[str]()

    class TimedProtocol(H11Protocol):
        _counted = ""

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            sender = self.client[0] if self.client else ""
            if sender != proxy:
                self._counted = client_network(sender)
                open_to[self._counted] += 1
            if open_to[self._counted] > CONNECTIONS_AN_ADDRESS:
                transport.abort()
            self._look_later()

        def connection_lost(self, exc: Exception | None) -> None:
            super().connection_lost(exc)
            self._uncount()

        def _uncount(self) -> None:
            if self._counted:
                open_to[self._counted] -= 1
                if not open_to[self._counted]:
                    del open_to[self._counted]
            self._counted = ""

        def _look_later(self) -> None:
            was_asking = self.conn.their_state in (h11.IDLE, h11.SEND_BODY)
            self.loop.call_later(SECONDS_TO_ASK, self._look, was_asking, self.cycle)

        def _look(self, was_asking: bool, earlier_request: object) -> None:
            if self.transport.is_closing() or self.transport.get_protocol() is not self:  # or is now a WebSocket
                self._uncount()
            elif was_asking and self.cycle is earlier_request and self.conn.their_state in (h11.IDLE, h11.SEND_BODY):
                self.transport.abort()
            else:
                self._look_later()

    return TimedProtocol
