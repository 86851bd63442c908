"""The piano roll for matplotlib."""

from typing import Any

import numpy as np

from scoring.notes import hz_to_midi
from sungrecall.report.roll.items import PitchNames
from sungrecall.report.scene import LOOKS, QUIET, drawn_notes, shown_and_scored, shown_target, symbol
from sungrecall.trial.result import Result

MARKERS = {"hit": "o", "sharp": "^", "flat": "v", "early": "<", "late": ">", "extra": "P", "missed": "X"}
SUNG_HEIGHT = 0.55
"""Semitones. A target note is 1 high."""
SPARE_SECONDS, SPARE_SEMITONES, FEWEST_SEMITONES = 0.3, 2, 10
MOST_NAMES = 24


def plot_result(result: Result, ax: Any = None) -> Any:
    """Draw on `ax`, or on a new figure, and return the axes."""
    from matplotlib import pyplot  # it is slow to load

    if ax is None:
        _, ax = pyplot.subplots(figsize=(10, 4.5), layout="constrained")
    shown, window = shown_and_scored(result), result.profile.onset_tolerance
    onset, offset, pitch = result.placed_target[shown].T
    ax.barh(pitch, offset - onset, 1, onset, color="#dde4ee", edgecolor="#9aa8bc", linewidth=0.6, label="target")
    ax.barh(pitch, 2 * window, 1.3, onset - window, color="#3d6fb4", alpha=0.25, label=f"±{1000 * window:g} ms")
    _draw_not_scored(result, ax)
    _shade_left_out(result, ax)
    if contour := result.heard.contour:
        sung = hz_to_midi(np.where(contour.hz > 0, contour.hz, np.nan))
        ax.plot(contour.time, sung, color="#18202c", linewidth=0.8, zorder=3, label="pitch")

    marked: list[tuple[Any, str, str]] = [
        (note, one.verdict, symbol(one))
        for note, one in zip(result.placed_tones, result.diagnosis.verdicts, strict=True)
    ]
    marked += [(note, "missed", "missed") for note in result.placed_target[[i for i in result.missed if i in shown]]]
    for shape, marker in MARKERS.items():
        if found := [(note, verdict) for note, verdict, its_shape in marked if its_shape == shape]:
            onset, offset, pitch = np.array([note for note, _ in found]).T
            colour = LOOKS[found[0][1]].colour
            if shape != "missed":
                ax.barh(pitch, offset - onset, SUNG_HEIGHT, onset, color=colour, alpha=0.55, zorder=2)
            rise = {"missed": 0, "flat": -1}.get(shape, 1)
            ax.scatter((onset + offset) / 2, pitch + rise, marker=marker, color=colour, zorder=4, label=shape)

    _set_axes(result, ax)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def _set_axes(result: Result, ax: Any) -> None:
    """Around what is drawn, so that a long silence before it takes no room."""
    notes = np.vstack([result.placed_target[shown_target(result)], *(sung.note for sung in drawn_notes(result))])
    times = [*notes[:, :2].ravel(), *(time for each in result.heard.left_out for time in (each.start, each.end))]
    spare = max(SPARE_SEMITONES, (FEWEST_SEMITONES - np.ptp(notes[:, 2])) / 2)
    low, high = round(notes[:, 2].min() - spare), round(notes[:, 2].max() + spare)
    ticks = range(low, high + 1, 1 + (high - low) // MOST_NAMES)
    ax.set_yticks(ticks, list(map(PitchNames(result).sung, ticks)))
    ax.set(xlim=(min(times) - SPARE_SECONDS, max(times) + SPARE_SECONDS), ylim=(low - 0.5, high + 0.5))
    ax.set(xlabel="Time (s)", ylabel="Pitch")


def _draw_not_scored(result: Result, ax: Any) -> None:
    placed = result.placed_target
    bars = [(*placed[index], 1) for index in shown_target(result) if index not in result.attempt.stretch]
    bars += [(*sung.note, SUNG_HEIGHT) for sung in drawn_notes(result) if sung.judged is None]
    if bars:
        onset, offset, pitch, height = np.array(bars).T
        ax.barh(pitch, offset - onset, height, onset, color=QUIET.colour, alpha=0.25, label=QUIET.name.lower())


def _shade_left_out(result: Result, ax: Any) -> None:
    """Labels run downwards, since the width of the axes, and so of a band, is the user's choice."""
    for index, stretch in enumerate(result.heard.left_out):
        in_legend = None if index else "left out"
        ax.axvspan(stretch.start, stretch.end, color="#a8894f", alpha=0.2, linewidth=0, zorder=0, label=in_legend)
        middle, near_the_top = (stretch.start + stretch.end) / 2, 0.98
        style = {"color": "#6b5320", "rotation": -90, "ha": "center", "va": "top"}
        ax.text(middle, near_the_top, stretch.sound, transform=ax.get_xaxis_transform(), **style)
