"""A running host: a kiosk whose microphones are its participants' own."""

import threading
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from sungrecall.kiosk.host.limits import Allowances, Capacity
from sungrecall.kiosk.host.line import Line
from sungrecall.kiosk.host.waiting import WaitingRoom
from sungrecall.kiosk.state import Kiosk
from sungrecall.kiosk.store.folder import DataFolder
from sungrecall.kiosk.store.plans import store_plan, stored_plans
from sungrecall.kiosk.study.plan import StudyPlan
from sungrecall.live.run import NewTake


class DiskUse:
    """The bytes of each participant's recordings, so that their sum never needs the whole folder read again."""

    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._bytes: dict[int, int] = {}
        for own in (folder.path / "audio").glob("[0-9]*"):
            if own.name.isdecimal():
                self.count(int(own.name))

    @property
    def total(self) -> int:
        return sum(list(self._bytes.values()))

    def count(self, participant: int) -> None:
        self._bytes[participant] = sum(path.stat().st_size for path in self._folder.audio_folder(participant).glob("*"))

    def keep_only(self, participants: set[int]) -> None:
        for gone in set(self._bytes) - participants:
            del self._bytes[gone]


@dataclass(frozen=True, kw_only=True)
class Host(Kiosk):
    capacity: Capacity
    disk_use: DiskUse
    allowances: Allowances = field(default_factory=Allowances)
    waiting: WaitingRoom = field(default_factory=WaitingRoom)
    lines: dict[int, Line] = field(default_factory=dict)
    """The latest of each session."""
    resendings: dict[int, int] = field(default_factory=dict)
    """By take."""
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _microphones: WeakValueDictionary[int, threading.Lock] = field(default_factory=WeakValueDictionary)

    def microphone_of(self, participant: int) -> threading.Lock:
        with self._lock:
            return self._microphones.setdefault(participant, threading.Lock())

    def running_lines(self) -> set[int]:
        """Their sessions."""
        return {session for session, line in list(self.lines.items()) if line.ended is None}


def open_host(folder: DataFolder, plan: StudyPlan, capacity: Capacity, new_take: NewTake) -> Host:
    """Unfinished takes are left as they are, since their pages may still be waiting to send them."""
    with folder.writing() as db:
        current = store_plan(db, folder, plan)
        return Host(
            folder, stored_plans(db), current, None, new_take=new_take, capacity=capacity, disk_use=DiskUse(folder)
        )
