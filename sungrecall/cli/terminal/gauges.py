"""The level meter and the tuner, and the view that `check` and `range` make of them."""

import math
from collections import deque
from statistics import median

from scoring.notes import midi_to_name
from sungrecall.cli.terminal.screen import Line
from sungrecall.live.events import Event, LevelMeasured, PhaseBegan, PitchEstimated
from sungrecall.live.listener import SILENT_DB

METER_FLOOR = -70
CLIPS_AT = -0.1
STEADY_OVER = 18
"""Pitch frames in the tuner's median: about one cycle of vibrato."""


def pitch_of(event: PitchEstimated) -> float | None:
    """As a MIDI pitch."""
    return 69 + 12 * math.log2(event.hz / 440) if event.hz else None


class Gauges:
    """The latest level and pitch."""

    def __init__(self) -> None:
        self._db = SILENT_DB
        self._clipping = False
        self._clipped_at = -math.inf
        self._pitches: deque[float | None] = deque(maxlen=STEADY_OVER)

    def update(self, event: Event) -> None:
        if isinstance(event, PitchEstimated):
            self._pitches.append(pitch_of(event))
        elif isinstance(event, LevelMeasured):
            self._db = event.db
            self._clipped_at = event.heard if event.peak >= CLIPS_AT else self._clipped_at
            self._clipping = event.heard < self._clipped_at + 1

    @property
    def pitch(self) -> float | None:
        voiced = [pitch for pitch in self._pitches if pitch is not None]
        return median(voiced) if len(voiced) > STEADY_OVER / 2 else None

    def meter(self, width: int = 24) -> Line:
        filled = min(max(round(width * (1 - self._db / METER_FLOOR)), 0), width)
        reading = "clipping" if self._clipping else f"{self._db:4.0f} dB " if self._db > SILENT_DB else "silent  "
        colour = "red" if self._clipping else "green"
        return [("Level ", "dim"), ("█" * filled, colour), ("░" * (width - filled), "dim"), (f" {reading}", "none")]

    def note(self) -> Line:
        if (pitch := self.pitch) is None:
            return []
        return [(f"{midi_to_name(pitch):>4}", "bold"), (f" {round(100 * (pitch - round(pitch))):+d} cents", "none")]

    def tuner(self, target: float, tolerance: float, width: int, *, any_octave: bool) -> list[Line]:
        """A needle on a scale of a semitone either way."""
        half = min((width - 14) // 2, 30)
        scale = "─" * half + "┃" + "─" * half
        good = min(round(half * tolerance / 100), half)
        lines: list[Line] = [
            [(f"{midi_to_name(target):^{2 * half + 13}}", "bold")],
            [
                (" flat " + scale[: half - good], "dim"),
                (scale[half - good : half + good + 1].replace("─", "━"), "green"),
                (scale[half + good + 1 :] + " sharp", "dim"),
            ],
        ]
        if (pitch := self.pitch) is None:
            return [*lines, [], []]
        cents = round(100 * ((pitch - target + 6) % 12 - 6 if any_octave else pitch - target))
        colour = "bold green" if abs(cents) <= tolerance else "bold red"
        place = 6 + half + round(half * min(max(cents / 100, -1), 1))
        advice = "in tune" if abs(cents) <= 10 else "go lower" if cents > 0 else "go higher"
        return [*lines, [(" " * place + "▲", colour)], [(f"{f'{cents:+d} cents, {advice}':^{2 * half + 13}}", colour)]]


class PromptView:
    """An instruction for each phase, over the gauges."""

    def __init__(self, prompts: dict[str, str]) -> None:
        self._prompts = prompts
        self._phase = ""
        self._gauges = Gauges()

    def update(self, event: Event) -> str | None:
        self._gauges.update(event)
        if not isinstance(event, PhaseBegan):
            return None
        self._phase = event.phase
        return self._prompts.get(self._phase)

    def draw(self, width: int, height: int) -> list[Line]:
        if self._phase == "done":
            return []
        prompt = self._prompts.get(self._phase, "Getting ready…")
        return [[(prompt, "bold")], [*self._gauges.meter(), *self._gauges.note()]]
