"""The microphone and speaker, for a program that runs its own trials. The commands and the kiosk record through it."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

from realtime.audio.sound_card import SoundCard
from realtime.hearing.trackers import DEFAULT_TRACKER
from scoring.errors import InputError
from scoring.profile import Profile
from sungrecall.live.events import Event, OnEvent, ignore
from sungrecall.live.listener import warm_up
from sungrecall.live.room_check import MIN_SNR, RoomCheck, check_room
from sungrecall.live.run import check_before_singing, run_take
from sungrecall.live.vocal_range import VocalRange, find_range
from sungrecall.report.viewable import ViewableResult
from sungrecall.trial.declare import Target, declare
from sungrecall.trial.recorded import read_sound
from sungrecall.trial.settings import PLAYED

ProfileName = str | Path | Profile | None
Run = Callable[[OnEvent, threading.Event], ViewableResult]


class BackgroundTrial:
    """What `Microphone.start` gives. Only `result` ever waits."""

    def __init__(self, run: Run, when_over: Callable[[], None]) -> None:
        self._events = SimpleQueue[Event]()
        self._stop = threading.Event()
        self._outcome = Future[ViewableResult]()
        threading.Thread(target=self._run, args=(run, when_over), name="trial", daemon=True).start()

    @property
    def done(self) -> bool:
        return self._outcome.done()

    def events(self) -> list[Event]:
        """Those since the last call."""
        return [self._events.get() for _ in range(self._events.qsize())]

    def stop(self) -> None:
        """What has been sung is scored, and flagged `interrupted`."""
        self._stop.set()

    def result(self, timeout: float | None = None) -> ViewableResult:
        """Wait for the end. If the trial failed, its error is raised here."""
        return self._outcome.result(timeout)

    def _run(self, run: Run, when_over: Callable[[], None]) -> None:
        try:
            try:
                result = run(self._events.put, self._stop)
            finally:
                when_over()
        except Exception as error:
            self._outcome.set_exception(error)
        else:
            self._outcome.set_result(result)


class Microphone(SoundCard):
    """`device` and `output` are names that `sungrecall devices` lists. By default they are the system's.

    In a `with` block the device stays open, so trials can follow each other at once. Nothing is kept of what the
    microphone hears between them. Outside one, each trial opens it for itself.
    """

    def __init__(self, device: str | None = None, output: str | None = None, channels: int | None = None) -> None:
        super().__init__(device, output, channels)
        self._in_use = threading.Lock()
        self._background: BackgroundTrial | None = None

    def __enter__(self) -> Self:
        warm_up(DEFAULT_TRACKER)
        with self._alone():
            self.keep_open()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop any trial that is in the background, and switch the microphone off."""
        if self._background:
            self._background.stop()
        with self._in_use:
            super().close()

    def trial(
        self, target: Target, profile: ProfileName = None, *, on_event: OnEvent = ignore, **settings: Any
    ) -> ViewableResult:
        """Play the target, listen until the singer has finished, and judge. `save` names a WAV file to keep it in."""
        run = self._prepared(target, profile=profile, **settings)
        with self._alone():
            return run(on_event, threading.Event())

    def start(self, target: Target, profile: ProfileName = None, **settings: Any) -> BackgroundTrial:
        """The same in the background, while the caller draws frames."""
        run = self._prepared(target, profile=profile, **settings)
        self._claim()
        self._background = BackgroundTrial(run, self._in_use.release)
        return self._background

    def check_room(self, *, min_snr: float = MIN_SNR, on_event: OnEvent = ignore) -> RoomCheck:
        """Two seconds of quiet and then a held note, as `sungrecall check` asks for."""
        with self._alone():
            return check_room(self, min_snr=min_snr, on_event=on_event)

    def find_range(self, *, on_event: OnEvent = ignore) -> VocalRange:
        """A low note and then a high one. If it does not hear them, it raises `InputError` with advice."""
        with self._alone():
            return find_range(self, on_event=on_event)

    def _claim(self) -> None:
        if not self._in_use.acquire(blocking=False):
            raise InputError("The microphone is still in use. Wait for the last trial's result first.")

    @contextmanager
    def _alone(self) -> Iterator[None]:
        self._claim()
        try:
            yield
        finally:
            self._in_use.release()

    def _prepared(self, target: Target, *, save: str | Path | None = None, **settings: Any) -> Run:
        """Whatever is wrong with the arguments is raised here, in the caller's thread."""
        trial, path = declare(target, settings, PLAYED), None if save is None else Path(save)
        check_before_singing(trial, path)
        for recording in trial.recordings.values():
            read_sound(recording)
        return lambda on_event, stop: run_take(trial, self, save=path, on_event=on_event, stop=stop)
