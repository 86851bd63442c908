"""How the experimenter gets whole pages and folders: in a frame, and as a ZIP."""

import secrets
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from fastapi import HTTPException
from fastapi.responses import FileResponse, HTMLResponse, Response
from starlette.background import BackgroundTask

from sungrecall.output import PRIVATE

REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads; default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data:; font-src data:; media-src data: blob:; frame-ancestors 'self'"
)
REPORT_ACTIVITY = """<script>
for (const type of ["pointerdown", "keydown", "wheel", "timeupdate"]) {
  addEventListener(type, () => parent.postMessage("active", "*"), { capture: true });
}
</script>"""
"""The page can't see into the report's frame, and would take someone who is reading it for idle."""


class FramedPages:
    """A frame can't send the token, so it brings a ticket that works once. Only the newest page waits."""

    def __init__(self) -> None:
        self._waiting: dict[str, str] = {}

    def offer(self, page: str) -> dict[str, str]:
        ticket = secrets.token_urlsafe()
        self._waiting = {ticket: page}
        return {"address": f"/api/experimenter/reports/{ticket}"}

    def hand_over(self, ticket: str) -> Response:
        if (page := self._waiting.pop(ticket, None)) is None:
            raise HTTPException(404, "Open this page again from the experimenter's pages.")
        return HTMLResponse(page + REPORT_ACTIVITY, headers={"Content-Security-Policy": REPORT_POLICY})


def zipped(write: Callable[[Path], object]) -> Response:
    """Of the folder that `write` makes."""
    scratch = Path(tempfile.mkdtemp(prefix="sungrecall-export-"))
    try:
        write(scratch / "files")
        shutil.rmtree(scratch / "files" / PRIVATE)
        archive = shutil.make_archive(str(scratch / "files"), "zip", scratch / "files")
    except BaseException:
        shutil.rmtree(scratch)
        raise
    return FileResponse(archive, background=BackgroundTask(shutil.rmtree, scratch))
