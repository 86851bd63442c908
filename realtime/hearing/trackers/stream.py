"""Feeds a tracker a stream of audio, brought to a level that it can hear."""

import numpy as np

from realtime.hearing.frames import HOP, Overlap, decaying_peak
from realtime.hearing.trackers import Tracker
from realtime.sound import Samples
from scoring.notes import Floats, hz_to_midi

# The automatic gain's settings are our own choices.
_LEVELLED_PEAK = 0.7  # the recent peak is brought to this share of full scale
_PEAK_DECAY_DB = 0.08  # for each frame, so the gain recovers from a loud sound at 5 dB a second
_QUIETEST_DB = -85.0  # the peak counts as at least this, in dBFS, which limits the gain in silence
_RAMP = np.arange(HOP) / HOP


class TrackerStream:
    """Cuts mono 16 kHz audio into the overlapping windows that a tracker needs, and joins its results."""

    def __init__(self, tracker: Tracker, live: bool) -> None:
        self._tracker = tracker
        self._step = tracker.live_step if live else tracker.file_step
        self._context = (tracker.past + tracker.future) * HOP
        self._hops = Overlap(HOP, np.zeros(HOP, np.float32))
        # `_level` delays the audio by one hop of silence, which makes up the rest of the tracker's past.
        self._windows = Overlap(self._context, np.zeros((tracker.past - 1) * HOP, np.float32))
        self._peak_db = _QUIETEST_DB

    def push(self, audio: Samples) -> Floats:
        """Return MIDI pitch and confidence, shaped (frames, 2), for the frames that this audio completes."""
        return self._track(self._windows.push(self._level(audio), self._step * HOP))

    def flush(self) -> Floats:
        """Return the remaining frames, with silence in the place of the audio that the tracker would look ahead to."""
        silence = np.zeros((self._tracker.future + 2) * HOP, np.float32)
        return self._track(self._windows.push(self._level(silence), HOP))

    def _level(self, audio: Samples) -> Samples:
        """Apply the automatic gain. The audio leaves a hop late, so the gain is already down as a loud sound starts."""
        piece = self._hops.push(audio, HOP)
        if piece is None:
            return audio[:0]
        hops = piece.reshape(-1, HOP)
        peaks = 20 * np.log10(np.abs(hops[1:]).max(axis=1).astype(float) + 10 ** (_QUIETEST_DB / 20))
        peak_db = np.append(self._peak_db, decaying_peak(peaks, self._peak_db, _PEAK_DECAY_DB))
        self._peak_db = peak_db[-1]
        gain = _LEVELLED_PEAK * 10 ** (-peak_db[:, None] / 20)
        gain_per_sample = gain[:-1] + np.diff(gain, axis=0) * _RAMP
        return np.asarray(hops[:-1] * gain_per_sample, dtype=np.float32).ravel()

    def _track(self, piece: Samples | None) -> Floats:
        rows = [np.zeros((0, 2))]
        if piece is not None:
            for start in range(0, len(piece) - self._context, self._step * HOP):
                hz, confidence = self._tracker.track(piece[start : start + self._context + self._step * HOP])
                rows.append(np.column_stack([hz_to_midi(np.maximum(hz, 1)), confidence]))
        return np.concatenate(rows)
