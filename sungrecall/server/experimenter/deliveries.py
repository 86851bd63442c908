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
from sungrecall.study.store.folder import DataFolder
from sungrecall.study.store.sessions import withdrawal_marks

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

    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._waiting: dict[str, tuple[str, int]] = {}

    def offer(self, make_page: Callable[[], str]) -> dict[str, str]:
        """If anyone withdraws from now on, the page is not handed over, as they may be on it."""
        ticket, withdrawals = secrets.token_urlsafe(), self._withdrawals()
        self._waiting = {ticket: (make_page(), withdrawals)}
        return {"address": f"/api/experimenter/reports/{ticket}"}

    def hand_over(self, ticket: str) -> Response:
        page, withdrawals = self._waiting.pop(ticket, ("", None))
        if withdrawals != self._withdrawals():
            raise HTTPException(404, "Open this page again from the experimenter's pages.")
        return HTMLResponse(page + REPORT_ACTIVITY, headers={"Content-Security-Policy": REPORT_POLICY})

    def forget(self) -> None:
        self._waiting = {}

    def _withdrawals(self) -> int:
        with self._folder.reading() as db:
            return len(withdrawal_marks(db))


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
