"""A running host: a kiosk whose microphones are its participants' own."""

import threading
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from sungrecall.live.run import NewTake
from sungrecall.server.host.limits import Capacity, RateLimits
from sungrecall.server.host.transfer import AudioTransfer
from sungrecall.server.host.waiting import WaitingRoom
from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.running import RunningStudy
from sungrecall.study.store.folder import DataFolder
from sungrecall.study.store.plans import ServedPlans, store_plan
from sungrecall.study.store.visits import keep_seats_over_restart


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
class Host(RunningStudy):
    capacity: Capacity
    disk_use: DiskUse
    waiting: WaitingRoom
    rate_limits: RateLimits = field(default_factory=RateLimits)
    transfers: dict[int, AudioTransfer] = field(default_factory=dict)
    """The latest of each session."""
    resendings: dict[int, int] = field(default_factory=dict)
    """By take."""
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _microphones: WeakValueDictionary[int, threading.Lock] = field(default_factory=WeakValueDictionary)

    def microphone_of(self, participant: int) -> threading.Lock:
        with self._lock:
            return self._microphones.setdefault(participant, threading.Lock())

    def running_transfers(self) -> set[int]:
        """Their sessions."""
        return {session for session, transfer in list(self.transfers.items()) if transfer.ended is None}


def open_host(folder: DataFolder, plan: StudyPlan, capacity: Capacity, new_take: NewTake) -> Host:
    """Unfinished takes are left as they are, since their pages may still be waiting to send them."""
    with folder.writing() as db:
        current = store_plan(db, folder, plan)
        keep_seats_over_restart(db)
        return Host(
            folder,
            ServedPlans(folder, db),
            current,
            None,
            new_take=new_take,
            face="host",
            capacity=capacity,
            disk_use=DiskUse(folder),
            waiting=WaitingRoom(db),
        )
