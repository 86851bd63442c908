"""The microphone and speaker, for a program that runs its own trials. The commands and the kiosk record through it."""

import secrets
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self, cast, get_args

from numpy.typing import ArrayLike

from realtime.audio.sound_card import SoundCard
from realtime.hearing.trackers import DEFAULT_TRACKER
from realtime.synth.stimuli import Timbre, check_timbre
from scoring.errors import InputError
from scoring.notes import Notes
from scoring.profile import Profile
from sungrecall.formats.targets import read_melody
from sungrecall.live.ending import DEFAULT_SILENCE
from sungrecall.live.events import Event, OnEvent, ignore
from sungrecall.live.listener import warm_up
from sungrecall.live.model_key import find_key
from sungrecall.live.plan import TakeSettings
from sungrecall.live.presentation import AT_ONCE, BuiltInDistractor, Presentation
from sungrecall.live.recorded import RecordedSound, read_sound
from sungrecall.live.room_check import MIN_SNR, RoomCheck, check_room
from sungrecall.live.run import check_before_singing, run_take
from sungrecall.live.vocal_range import VocalRange, find_range
from sungrecall.trial.conditions import Mode, MustMatch
from sungrecall.trial.hear import named_tracker
from sungrecall.trial.profiles import load_profile
from sungrecall.trial.result import Result

Target = str | Path | ArrayLike
Run = Callable[[OnEvent, threading.Event], Result]


class BackgroundTrial:
    """What `Microphone.start` gives. Only `result` ever waits."""

    def __init__(self, run: Run, when_over: Callable[[], None]) -> None:
        self._events = SimpleQueue[Event]()
        self._stop = threading.Event()
        self._outcome = Future[Result]()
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

    def result(self, timeout: float | None = None) -> Result:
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
        self, target: Target, profile: str | Path | Profile = "standard", *, on_event: OnEvent = ignore, **options: Any
    ) -> Result:
        """Play the target, listen until the singer has finished, and judge. docs/experiments.md lists the `options`."""
        run = self._prepared(target, profile, **options)
        with self._alone():
            return run(on_event, threading.Event())

    def start(self, target: Target, profile: str | Path | Profile = "standard", **options: Any) -> BackgroundTrial:
        """The same in the background, while the caller draws frames."""
        run = self._prepared(target, profile, **options)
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

    def _prepared(
        self,
        target: Target,
        profile: str | Path | Profile,
        *,
        save: str | Path | None = None,
        mode: Mode = "recall",
        transpose: float = 0,
        must_match: MustMatch | None = None,
        timbre: Timbre = "piano",
        stimulus: str | Path | None = None,
        hearings: int = AT_ONCE.hearings,
        gap: float = AT_ONCE.gap,
        delay: float = AT_ONCE.delay,
        distractor: str | Path | None = None,
        start_note: bool = AT_ONCE.start_note,
        metronome: float | None = None,
        silence: float = DEFAULT_SILENCE,
        time_limit: float | None = None,
        latency: float | None = None,
        any_sound: bool = False,
        tracker: str = DEFAULT_TRACKER.name,
        **settings: Any,
    ) -> Run:
        """Whatever is wrong with the arguments is raised here, in the caller's thread."""
        notes, notation = read_melody(target)
        rules, path = load_profile(profile, **settings), None if save is None else Path(save)
        check_timbre(timbre)
        filling, seed = _distractor(distractor), secrets.randbelow(2**31)
        if filling and not delay:
            raise InputError("A `distractor` needs a `delay` to fill.")
        recorded = None if stimulus is None else _model(stimulus, notes)
        how = TakeSettings(
            mode=mode,
            transpose=transpose or (recorded.transpose if recorded else 0),
            must_match=must_match,
            stimulus=recorded or timbre,
            presentation=Presentation(hearings, gap, delay, filling, bool(start_note), metronome or None, seed),
            tracker=named_tracker(tracker),
            any_sound=any_sound,
            silence=silence,
            time_limit=time_limit,
            latency=latency,
            flag_stop=True,
        )
        check_before_singing(notes, self, how, path)

        def run(on_event: OnEvent, stop: threading.Event) -> Result:
            return replace(
                run_take(notes, rules, self, how, save=path, on_event=on_event, stop=stop), notation=notation
            )

        return run


def _model(path: str | Path, notes: Notes) -> RecordedSound:
    if not isinstance(path, str | Path):
        raise InputError("`stimulus` is the path of one recording.")
    sound, key = read_sound(Path(path)), find_key(Path(path), notes)
    if key is None:
        warnings.warn(f"The target was not recognised in {path}, so that is taken to be in its key.", stacklevel=4)
    return replace(sound, transpose=key.semitones if key else 0)


def _distractor(named: str | Path | None) -> BuiltInDistractor | RecordedSound | None:
    if named is None or named == "none":
        return None
    if named in get_args(BuiltInDistractor):
        return cast(BuiltInDistractor, named)
    if not isinstance(named, str | Path) or not Path(named).is_file():
        raise InputError(f'A `distractor` is "tones", "noise" or a recording, and there is no file {named}.')
    return read_sound(Path(named))
