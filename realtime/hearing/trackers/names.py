"""Reads a tracker's name as users type it and as provenance records it."""

from pathlib import Path

from realtime.hearing.trackers import TrackerChoice


def choose_tracker(name: str, crepe_size: str = "tiny", crepe_weights: Path | None = None) -> TrackerChoice:
    """The choice that `name` stands for. A size in the name, as in `crepe-small`, overrules `crepe_size`."""
    family, _, size = name.partition("-")
    if family == "crepe":
        return TrackerChoice(family, size or crepe_size, crepe_weights)
    return TrackerChoice(name, crepe_size)
