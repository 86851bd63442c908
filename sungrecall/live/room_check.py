"""Checks the room and the microphone: a little silence, then a held note."""

import threading
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from realtime.audio.capture import Capture, check_channel
from realtime.audio.sources import Source
from realtime.hearing.trackers import DEFAULT_TRACKER
from realtime.hearing.transcription import Heard
from realtime.sound import Samples
from scoring.notes import Floats
from sungrecall.live.events import OnEvent, PhaseBegan, ignore
from sungrecall.live.listener import SILENT_DB, Listener, decibels, warm_up
from sungrecall.trial.trial import Trial

# The check's course, in seconds.
QUIET = 2.0
HELD = 1.5
LONGEST = 14.0
FRAME = 0.05
SHORTEST_NOTE = 0.5
SHORTEST_QUIET = 0.3
ECHO_FRAMES = 6
"""Frames on either side of the note that are not counted as the room."""
WITHIN_6_DB = 4
"""As a ratio of powers."""
MIN_SNR = 14
"""In dB."""
FULL_SCALE = 0.99
FAINT_DB = -50.0
CLIPPED = 0.001
"""The share of samples at full scale from which a note counts as clipped."""

ADVICE = {
    "no_signal": "No signal: check the microphone's permission, and that it is not muted.",
    "no_note": "No held note was heard. Move closer to the microphone, and sing a steady “aah” for three seconds.",
    "clipping": "The input clips. Lower the microphone's level in the system's sound settings, or move back.",
    "too_quiet": "The voice is faint. Raise the microphone's level in the system's sound settings, or move closer.",
    "noisy": "The room is too loud for the voice. Move closer to the microphone, close windows and switch off fans.",
    "aborted": "The sound device failed. Check its cable, and try again.",
    "dropout": "Some audio was lost. Close other programs, or try another USB port or microphone.",
}


@dataclass(frozen=True)
class RoomCheck:
    """Levels are in dB relative to full scale. Those of the voice are None if no note was heard."""

    passed: bool
    noise_db: float
    voice_db: float | None
    snr_db: float | None
    peak_db: float
    clipped: float
    """The share of the note's samples that are at full scale."""
    problems: tuple[str, ...]
    """Keys of `ADVICE`. Only `too_quiet` does not fail the check."""


def check_room(
    source: Source,
    *,
    min_snr: float = MIN_SNR,
    channel: int | None = None,
    on_event: OnEvent = ignore,
    stop: threading.Event | None = None,
) -> RoomCheck:
    warm_up(DEFAULT_TRACKER)
    with source.open() as stream:
        check_channel(stream, channel)
        # This checks levels, for which a spoken vowel, an instrument or a test tone does as well as singing.
        listener = Listener(stream.rate, Trial(any_sound=True, channel=channel), on_event, stream.piece)
        capture = Capture(stream, limit=LONGEST, stop=stop)
        levels = _Levels(stream.rate, 1 if channel else stream.channels)
        phase = None
        with capture.running() as blocks:
            for block, heard in chain.from_iterable(map(listener.listen, blocks)):
                if phase != (phase := "quiet" if listener.seconds < QUIET else "sing"):
                    on_event(PhaseBegan(listener.now, phase))
                if levels.add(block, heard) and stream.live and levels.has_note():
                    capture.end.set()
    listener.flush()
    faults = {
        "aborted": stream.fault,
        "dropout": stream.dropped,
        "clipping": "clipping" in listener.transcriber.transcription().flags,
    }
    on_event(PhaseBegan(listener.now, "done"))
    return levels.assess(min_snr, [code for code, raised in faults.items() if raised])


class _Levels:
    """The power, peak and clipping of each channel, and whether there is a pitch, frame by frame."""

    def __init__(self, rate: int, channels: int) -> None:
        self._size = round(FRAME * rate)
        self._rest = np.empty((0, channels), dtype=np.float32)
        self._frames = np.empty((0, 3, channels))
        self._pitched = np.zeros(round(LONGEST / FRAME) + 10, dtype=bool)

    def add(self, block: Samples, heard: Heard) -> bool:
        """Whether the block completed a frame."""
        self._pitched[[max(int(time / FRAME), 0) for time, hz in heard.pitches if hz]] = True
        self._rest = np.concatenate([self._rest, block])
        *frames, self._rest = np.split(self._rest, range(self._size, len(self._rest) + 1, self._size))
        for frame in frames:
            row = [frame.var(axis=0), np.abs(frame).max(axis=0), (np.abs(frame) >= FULL_SCALE).mean(axis=0)]
            self._frames = np.concatenate([self._frames, [row]])
        return bool(frames)

    def has_note(self) -> bool:
        voice, noise, sung = self._measure()
        return bool(sung[round(QUIET / FRAME) :].sum() >= HELD / FRAME and (voice > noise).any())

    def _measure(self) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """Each channel's power in the voice and in the noise, and the frames that hold the note."""
        power = self._frames[:, 0]
        total, pitched = power.sum(axis=1), self._pitched[: len(power)]
        # A hum has a pitch too, so the note is the loudest half second that has one, and what comes near it.
        loud = np.sort(total[pitched])[-round(SHORTEST_NOTE / FRAME) :]
        has_note = len(loud) >= SHORTEST_NOTE / FRAME
        sung = pitched & (total > loud[0] / WITHIN_6_DB) if has_note else np.zeros_like(pitched)
        # Noise is taken from wherever there is no note, since people start early.
        # Exact zeros are a device that has not started, or a noise gate, and say nothing of the room.
        apart = np.convolve(sung, np.ones(2 * ECHO_FRAMES + 1))[ECHO_FRAMES:-ECHO_FRAMES] == 0
        room = apart & (total > 0)
        has_quiet = room.sum() >= SHORTEST_QUIET / FRAME
        noise = np.median(power[room] if has_quiet else power[: round(QUIET / FRAME)], axis=0)
        voice = np.maximum(power[sung].mean(axis=0) - noise, 0) if sung.any() else 0 * noise
        return voice, noise, sung

    def assess(self, min_snr: float, faults: list[str]) -> RoomCheck:
        if not self._frames[:, 0].any():
            return RoomCheck(False, SILENT_DB, None, None, SILENT_DB, 0, tuple(faults or ["no_signal"]))
        voice, noise, sung = self._measure()
        channel = int(voice.argmax() if voice.any() else noise.argmax())
        noise_db, peak_db = decibels(noise[channel]), decibels(self._frames[:, 1, channel].max() ** 2)
        if voice[channel] < noise[channel] / WITHIN_6_DB or not voice.any():
            return RoomCheck(False, noise_db, None, None, peak_db, 0, (*faults, "no_note"))
        voice_db, clipped = decibels(voice[channel]), round(float(self._frames[sung, 2, channel].mean()), 4)
        snr_db = round(voice_db - noise_db, 1)
        found = {"clipping": clipped > CLIPPED, "noisy": snr_db < min_snr, "too_quiet": voice_db < FAINT_DB}
        problems = tuple(dict.fromkeys([*faults, *(code for code, raised in found.items() if raised)]))
        return RoomCheck(set(problems) <= {"too_quiet"}, noise_db, voice_db, snr_db, peak_db, clipped, problems)
