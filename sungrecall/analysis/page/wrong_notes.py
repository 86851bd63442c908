"""Each melody's contour, with every note shaded by how often it went wrong."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from scoring.notes import PITCH, midi_to_name
from sungrecall.analysis.notes import SungMelody
from sungrecall.analysis.page.drawing import GRID, PAPER, SOFT, WIDTH, Axis, Drawing

FEWEST_TAKES = 3
"""A note that fewer takes reached is not shaded."""
SHADES = {0.1: "#dfe3ea", 0.25: "#f6c9a0", 0.5: "#e8834a", 0.75: "#b93a20", 1.0: "#5c100c"}
"""Up to each share of wrong takes. They darken steadily, so they survive print without colour."""
NOTES_IN_A_THIRD, MOST_NOTES = 32, 120
PANEL_HEIGHT, PANEL_ROWS, GAP, LEGEND_HEIGHT = 104, 6, 14, 30
NOTE_HEIGHT, WIDEST_NOTE = 7, 22
OCTAVE_AT_LEAST = 12


def notes_shown(melody: SungMelody) -> int:
    """Up to the last note that enough takes reached."""
    reached = [index + 1 for index, counts in enumerate(melody.outcomes) if counts.total() >= FEWEST_TAKES]
    return min(max(reached, default=0), MOST_NOTES)


def wrong_note_figures(melodies: dict[str, SungMelody]) -> Iterator[str]:
    """As many as it takes for each to fit on a page."""
    longest = max(map(notes_shown, melodies.values()))
    across = 3 if longest <= NOTES_IN_A_THIRD else 2 if longest <= 2 * NOTES_IN_A_THIRD else 1
    named = list(melodies.items())
    for start in range(0, len(named), across * PANEL_ROWS):
        panels = named[start : start + across * PANEL_ROWS]
        height = LEGEND_HEIGHT + PANEL_HEIGHT * -(-len(panels) // across)
        drawing = Drawing("How often each note of each melody was not sung right", height)
        _legend(drawing)
        for place, (name, melody) in enumerate(panels):
            left, top = WIDTH / across * (place % across), LEGEND_HEIGHT + PANEL_HEIGHT * (place // across)
            _panel(drawing, name, melody, Axis(0, 1, left + GAP / 2, left + WIDTH / across - GAP / 2), top)
        yield drawing.svg()


def _legend(drawing: Drawing) -> None:
    drawing.text(GAP / 2, 12, "Not right in")
    labels = [f"{100 * low:.0f}–{high:.0%}" for low, high in pairwise([0, *SHADES])]
    entries = zip([*labels, f"under {FEWEST_TAKES} takes"], [*SHADES.values(), PAPER], strict=True)
    for place, (label, shade) in enumerate(entries):
        left = 90 + 90 * place
        drawing.box(left, 12 - NOTE_HEIGHT / 2, 16, NOTE_HEIGHT, fill=shade, stroke=SOFT, stroke_width=0.5)
        drawing.text(left + 21, 12, label)


def _panel(drawing: Drawing, name: str, melody: SungMelody, span: Axis, top: float) -> None:
    count = notes_shown(melody)
    pitches = melody.notes[:count, PITCH].tolist()
    takes = max(counts.total() for counts in melody.outcomes)
    drawing.text(span.start, top + 8, name, room=span.end - span.start - 66, font_weight="bold")
    drawing.text(span.end, top + 8, f"{takes:,} takes", "end", fill=SOFT)
    frame_top, frame_bottom = top + 18, top + PANEL_HEIGHT - 22
    drawing.box(span.start, frame_top, span.end - span.start, frame_bottom - frame_top, fill="none", stroke=GRID)
    x = Axis(0, count, span.start + 3, min(span.end - 3, span.start + 3 + WIDEST_NOTE * count))
    middle, reach = (max(pitches) + min(pitches)) / 2, max(max(pitches) - min(pitches), OCTAVE_AT_LEAST) / 2
    y = Axis(middle - reach, middle + reach, frame_bottom - NOTE_HEIGHT, frame_top + NOTE_HEIGHT)
    for index, pitch in enumerate(pitches):
        number, counts = melody.first_note + index, melody.outcomes[index]
        share = melody.share_wrong(index) or 0
        shade = list(SHADES.values())[bisect_left(list(SHADES), round(share, 9))]
        faults = "".join(f", {kind.replace('_', ' ')} in {times}" for kind, times in counts.items() if kind != "right")
        drawing.box(
            *(x(index) + 0.4, y(pitch) - NOTE_HEIGHT / 2, x(1) - x(0) - 0.8, NOTE_HEIGHT),
            tip=f"Note {number}, {midi_to_name(pitch)}: right in {counts['right']} of {counts.total()} takes{faults}",
            fill=shade if counts.total() >= FEWEST_TAKES else PAPER,
            stroke=SOFT,
            stroke_width=0.5,
        )
        if number % 5 == 0 or number == 1:
            drawing.text(x(index + 0.5), frame_bottom + 8, str(number), "middle", fill=SOFT, font_size=10)
