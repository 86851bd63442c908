"""Judges notes while the person is still singing.

Whenever the notes change, the latest ones are aligned with the part of the target that they could stand for. The
verdicts are provisional: when the take ends, `LiveScorer.adopt` replaces them with those of the whole take.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from realtime.hearing.transcription import Heard, SungNote
from scoring.judging.diagnosis import Diagnosis, NoteVerdict, diagnose
from scoring.judging.fit import Fit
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
    the target's clock reads 0.
    """

    def __init__(
        self, target: Notes, profile: Profile, *, along: bool = False, clock_known: bool = True, delay: float = 0
    ) -> None:
        self._target, self._profile = target, profile
        self._along, self._clock_known, self._delay = along, clock_known, delay
        self._judged_at: dict[int, float] = {}  # the pitch at which each provisional note was last judged
        self.notes: list[SungNote] = []
        self.verdicts: list[NoteVerdict] = []
        self.missed: set[int] = set()
        """The indices of the target notes that the singer has passed over."""
        self.reached = 0
        """The index of the next target note due."""
        self.fit = Fit(delay, 1, 0)
        """Places the target on the recording's clock, in the key that the verdicts use."""

    def push(self, heard: Heard) -> Update | None:
        """Take in what a block added and judge again, or return None if no note changed enough for that."""
        stale = bool(heard.withdrawn)
        if heard.withdrawn:
            del self.notes[min(heard.withdrawn) :], self.verdicts[min(heard.withdrawn) :]
        for note in heard.notes:
            if note.index == len(self.notes):
                self.notes.append(note)
                self.verdicts.append(NoteVerdict("extra"))
                stale = True
            self.notes[note.index] = note
            stale = stale or note.final or abs(note.pitch - self._judged_at[note.index]) > PITCH_CHANGE
        if not stale:
            return None
        update = self._realign()
        sent = {note.index for note in heard.notes}
        return Update([index for index in update.revised if index not in sent], update.missed)

    def adopt(self, diagnosis: Diagnosis) -> Update:
        """Replace the live verdicts with those of the whole take's `diagnosis`, and return what that changed."""
        revised = self._revise(dict(enumerate(diagnosis.notes)))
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
            self.reached = 0
            return Update()
        recall = np.array([(note.onset - self._delay, note.offset - self._delay, note.pitch) for note in notes])
        target = self._target[start : start + LOOK_AHEAD]
        found = diagnose(
            target, recall, self._profile, unfinished=True, along=self._along, clock_known=self._clock_known
        )

        verdicts = {
            first + k: replace(verdict, target_index=_plus(verdict.target_index, start))
            for k, verdict in enumerate(found.notes)
            if first + k >= settled
        }
        revised = self._revise(verdicts)
        self.reached = start + found.reached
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
        paired = {k: verdict.target_index for k, verdict in verdicts.items() if verdict.target_index is not None}
        passed = max((index for k, index in paired.items() if self.notes[k].final), default=0)
        sung = {verdict.target_index for verdict in self.verdicts[max(first - WINDOW, 0) :]}
        missed = [index for index in range(first_unpaired, passed) if index not in sung and index not in self.missed]
        self.missed.update(missed)
        self.missed.difference_update(paired.values())
        return missed

    def _window_start(self, first: int) -> int:
        """The first target note that sung note `first` could stand for."""
        last = len(self._target) - 1
        for verdict in reversed(self.verdicts[max(first - LOOK_AHEAD, 0) : first]):
            if verdict.target_index is not None:
                return min(verdict.target_index + 1, last)
        # No recent note was paired, so look a little way back from where the singer had got to.
        return min(max(self.reached - WINDOW, 0) if first else 0, last)

    def _revise(self, verdicts: dict[int, NoteVerdict]) -> list[int]:
        """Store verdicts by sung index, and return the indices at which the verdict or its target note changed."""
        revised = []
        for index, new in verdicts.items():
            old, self.verdicts[index] = self.verdicts[index], new
            if (old.verdict, old.target_index) != (new.verdict, new.target_index):
                revised.append(index)
        return revised


def _plus(index: int | None, start: int) -> int | None:
    return None if index is None else index + start
