"""A tracker as users and provenance name it."""

from pathlib import Path

from realtime.hearing.trackers import TrackerChoice


def choose_tracker(name: str, crepe_size: str = "tiny", crepe_weights: Path | None = None) -> TrackerChoice:
    """A size in the name, as in `crepe-small`, comes before `crepe_size`."""
    family, _, size = name.partition("-")
    if family == "crepe":
        return TrackerChoice(family, size or crepe_size, crepe_weights)
    return TrackerChoice(name, crepe_size)
