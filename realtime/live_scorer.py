"""Judges notes while the person is still singing.

Whenever the notes change, the latest ones are aligned with the part of the target that they could stand for. The
verdicts are provisional: when the take ends, `LiveScorer.adopt` replaces them with those of the whole take.
"""

from dataclasses import dataclass, field

import numpy as np

from realtime.hearing.transcription import Heard, SungNote
from scoring.judging.attempt import Attempt
from scoring.judging.diagnosis import diagnose
from scoring.judging.fit import Fit
from scoring.judging.verdicts import NoteVerdict
from scoring.notes import Notes
from scoring.profile import Profile

# All of these are our own choices.
WINDOW = 16
"""Only this many of the latest sung notes are aligned, so the cost is the same at the end of a long take."""
SETTLED = 6
"""Up to this many of a window's oldest notes are only context for the alignment, and keep the verdicts they had."""
LOOK_AHEAD = 32
"""How many target notes a window is aligned with: twice its own length, as the singer may skip some."""
EARLY_SECONDS = 1
"""In a sing-along, the target notes that are aligned reach at least this far past the latest sung onset."""
PITCH_CHANGE = 0.2
"""Semitones that a provisional note must move before it is judged again, so a verdict never flickers."""
GOES_ON_FOR = 0.16
"""Seconds that a note which has just begun is expected to last, or each would first be taken for a scrap."""
DOUBTFUL = 0.75
"""A provisional note whose verdict is less certain than this is also judged again as it grows."""


@dataclass(frozen=True)
class Update:
    """What a block of audio changed in the verdicts. Both lists hold indices."""

    revised: list[int] = field(default_factory=list)
    """Sung notes, other than those in the block, that now have another verdict."""
    missed: list[int] = field(default_factory=list)
    """Target notes that have just been passed over."""


class LiveScorer:
    """Keeps one verdict in `verdicts` for each of the transcriber's `notes`.

    `along` and `clock_known` are passed on to `diagnose`. `delay` is the time in the recording, in seconds, at which
    the target's clock reads 0. `asked` are the target notes to be sung, if not all.
    """

    def __init__(
        self,
        target: Notes,
        profile: Profile,
        *,
        along: bool = False,
        clock_known: bool = True,
        delay: float = 0,
        asked: range | None = None,
    ) -> None:
        self._asked = asked or range(len(target))
        self._target, self._profile = target[: self._asked.stop], profile
        self._along, self._clock_known, self._delay = along, clock_known, delay
        self._judged_at: dict[int, float] = {}  # the pitch at which each provisional note was last judged
        self.notes: list[SungNote] = []
        self.verdicts: list[NoteVerdict] = []
        self._sung: list[dict[int, bool]] = []  # for each note, its target notes, and whether each is a hit
        self.missed: set[int] = set()
        """The indices of the target notes that the singer has passed over."""
        self.reached = self._asked.start
        """The index of the next target note due."""
        self.fit = Fit(delay, 1, 0)
        """Places the target on the recording's clock, in the key that the verdicts use."""

    @property
    def hits(self) -> int:
        """How many target notes have been sung right."""
        return len({index for sung in self._sung for index, hit in sung.items() if hit})

    def push(self, heard: Heard) -> Update | None:
        """Take in what a block added and judge again, or return None if no note changed enough for that."""
        stale = bool(heard.withdrawn)
        if heard.withdrawn:
            kept = min(heard.withdrawn)
            del self.notes[kept:], self.verdicts[kept:], self._sung[kept:]
        for note in heard.notes:
            if note.index == len(self.notes):
                self.notes.append(note)
                self.verdicts.append(NoteVerdict("extra"))
                self._sung.append({})
                stale = True
            self.notes[note.index] = note
            stale = stale or note.final or self.verdicts[note.index].certainty < DOUBTFUL
            stale = stale or abs(note.pitch - self._judged_at[note.index]) > PITCH_CHANGE
        if not stale:
            return None
        update = self._realign()
        sent = {note.index for note in heard.notes}
        return Update([index for index in update.revised if index not in sent], update.missed)

    def adopt(self, attempt: Attempt) -> Update:
        """Replace the live verdicts with those of the whole take, and return what that changed."""
        diagnosis = attempt.diagnosis
        revised = self._revise(dict(enumerate(attempt.notes)))
        self._sung = [{} for _ in self.notes]
        self._sung[attempt.rendition.start : attempt.rendition.stop] = map(_targets_sung, diagnosis.held)
        missed, self.missed = sorted(set(diagnosis.missed) - self.missed), set(diagnosis.missed)
        return Update(revised, missed)

    def _realign(self) -> Update:
        """Judge the sung notes from index `first` against the target notes from index `start`."""
        first = max(len(self.notes) - WINDOW, 0)
        settled = first + min(first, SETTLED)
        start = first_unpaired = self._window_start(first)
        if self._along and self.notes:
            first, start = self._catch_up_with_music(first, start)
        notes = self.notes[first:]
        self._judged_at = {note.index: note.pitch for note in notes if not note.final}
        if not notes:
            self.reached = self._asked.start
            return Update()
        recall = np.array([(note.onset - self._delay, note.offset - self._delay, note.pitch) for note in notes])
        if not notes[-1].final:
            recall[-1, 1] = max(recall[-1, 1], recall[-1, 0] + GOES_ON_FOR)
        target = self._target[start : start + LOOK_AHEAD]
        found = diagnose(
            target, recall, self._profile, unfinished=True, along=self._along, clock_known=self._clock_known
        ).renumbered(start)

        verdicts = {index: verdict for index, verdict in enumerate(found.notes, first) if index >= settled}
        for index in verdicts:
            self._sung[index] = _targets_sung(found.held[index - first])
        revised = self._revise(verdicts)
        self.reached = found.reached
        if found.fit and not self._along:
            self.fit = Fit(found.fit.start_offset + self._delay, found.fit.tempo_ratio, found.reference)
        else:
            self.fit = Fit(self._delay, 1, found.reference)

        return Update(revised, self._update_missed(verdicts, first, first_unpaired))

    def _catch_up_with_music(self, first: int, start: int) -> tuple[int, int]:
        """Move both windows on if the music has left them behind, as it does when the singer rests for long."""
        latest_onset = self.notes[-1].onset
        due = int(np.searchsorted(self._target[:, 0], latest_onset - self._delay + EARLY_SECONDS))
        if due - LOOK_AHEAD > start:
            start = due - LOOK_AHEAD
            began = min(self._target[start, 0] + self._delay, latest_onset)
            first = next(note.index for note in self.notes[first:] if note.onset >= began)
        return first, start

    def _update_missed(self, verdicts: dict[int, NoteVerdict], first: int, first_unpaired: int) -> list[int]:
        """Bring `missed` up to date with a window's new verdicts, and return the target notes that were added.

        A target note counts as missed only once a later one has been sung to its end.
        """
        passed = max((index for k in verdicts if self.notes[k].final for index in self._sung[k]), default=0)
        sung = {index for targets in self._sung[max(first - WINDOW, 0) :] for index in targets}
        missed = [index for index in range(first_unpaired, passed) if index not in sung and index not in self.missed]
        self.missed.update(missed)
        self.missed.difference_update(*(self._sung[k] for k in verdicts))
        return missed

    def _window_start(self, first: int) -> int:
        """The first target note that sung note `first` could stand for."""
        last = len(self._target) - 1
        for targets in reversed(self._sung[max(first - LOOK_AHEAD, 0) : first]):
            if targets:
                return min(max(targets) + 1, last)
        # No recent note was paired, so look a little way back from where the singer had got to.
        return min(max(self.reached - WINDOW if first else 0, self._asked.start), last)

    def _revise(self, verdicts: dict[int, NoteVerdict]) -> list[int]:
        """Store verdicts by sung index, and return the indices at which the verdict or its target note changed."""
        revised = []
        for index, new in verdicts.items():
            old, self.verdicts[index] = self.verdicts[index], new
            if (old.verdict, old.target_index) != (new.verdict, new.target_index):
                revised.append(index)
        return revised


def _targets_sung(verdicts: tuple[NoteVerdict, ...]) -> dict[int, bool]:
    return {one.target_index: one.verdict == "hit" for one in verdicts if one.target_index is not None}
