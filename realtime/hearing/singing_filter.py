"""Passes on the notes that were sung, numbers them, and gathers the others into stretches that were left out."""

from collections import deque
from dataclasses import replace
from itertools import islice

import numpy as np

from realtime.hearing.background import Background
from realtime.hearing.frames import FRAME_SECONDS, FrameLog
from realtime.hearing.singing import OTHER_SOUNDS, PLAINLY_SUNG, SINGING_FROM, SOUNDS, STEP, SingingDetector
from realtime.hearing.transcription import LeftOut, SungNote
from scoring.notes import Floats

# These are our own choices.
_LONGEST_PAUSE = 1.0  # seconds between the notes of one stretch
_SUNG = np.array([1.0] + [0.0] * len(OTHER_SOUNDS))
_NOISE = np.array([float(sound == "noise") for sound in SOUNDS])
_STILL_SUNG, _HARDLY_SUNG = 0.5, 0.1  # early chances; the first is enough within a phrase
_WITHIN_A_PHRASE = 0.4  # seconds between two notes
_LONGEST_LEAD_UP = 1.3  # seconds
_UNSURE = (0.2, 0.6)  # chances of singing that decide little
_MOST_UNSURE_SECONDS = 0.3
_SECOND_VOICE_FROM = 0.5
_DROWNED_FROM, _IN_COMPANY_FROM = 0.09, 0.008  # the share of the notes' time in which the singer seems to be lost
_HALF_PLAYED_FROM, _DIN_FROM = 0.1, 0.5
_LEAST_SUNG, _LEAST_DIN = 0.5, 2.0  # seconds
_NOTICEABLE_PITCH, _NOTICEABLE_GROWTH = 0.1, 0.12  # a provisional note is sent again once it has changed this much


class SingingFilter:
    """With no `detector`, every note passes. Notes pass in order, so one that is in doubt holds back those after it."""

    def __init__(self, detector: SingingDetector | None, power_db: FrameLog) -> None:
        self.notes: list[SungNote] = []
        self.left_out: list[LeftOut] = []
        self.pitched: list[SungNote] = []
        """Every note that has ended, sung or not."""
        self._detector = detector
        self._background = detector and Background(detector, power_db)
        self._waiting: deque[SungNote] = deque()
        self._stretch: list[tuple[SungNote, Floats]] = []  # the notes being left out, each with its chances
        self._unsure_seconds = 0.0
        self._shown: list[SungNote] = []

    def settle(self, ended: list[SungNote], quiet_until: float) -> tuple[list[SungNote], list[LeftOut]]:
        """Take notes that have ended, and return the notes and the stretches that have just become final.

        No note that is still to come starts before `quiet_until`.
        """
        notes_before, stretches_before = len(self.notes), len(self.left_out)
        self._waiting += ended
        self.pitched += ended
        while self._waiting:
            note = self._waiting[0]
            chances = self._chances_of_first(self._detector, quiet_until) if self._detector else _SUNG
            if chances is None:
                quiet_until = note.onset
                break
            self._place(self._waiting.popleft(), chances)
        self._end_stretch_before(quiet_until)
        return self.notes[notes_before:], self.left_out[stretches_before:]

    def guess(self, unfinished: list[SungNote]) -> tuple[list[SungNote], list[int]]:
        """The provisional notes that are new or have changed, and the indices of those withdrawn."""
        shown = {note.index: note for note in self._shown if note.index >= len(self.notes)}
        self._shown, changed = [], []
        for note in self._seeming_sung([*self._waiting, *unfinished]):
            note = replace(note, index=len(self.notes) + len(self._shown), final=False)
            old = shown.pop(note.index, None)
            if old and _much_alike(note, old):
                note = old
            else:
                changed.append(note)
            self._shown.append(note)
        return changed, sorted(shown, reverse=True)

    def flags(self, seconds: float) -> list[str]:
        """What a user should know of the whole take, which lasted so long."""
        raised = {
            "sounds_left_out": bool(self.left_out),
            "unsure_of_singing": self._unsure_seconds > _MOST_UNSURE_SECONDS,
            "second_voice": self._second_voice() >= _SECOND_VOICE_FROM,
            "drowned": self._is_drowned(seconds),
        }
        return [flag for flag, is_raised in raised.items() if is_raised]

    def _chances_of_first(self, detector: SingingDetector, quiet_until: float) -> Floats | None:
        """For the first waiting note, or None if more must be heard.

        Plain singing is known as it ends, and so are the doubtful notes that lead up to it. The rest get a second look.
        """
        first = self._waiting[0]
        background = None if self.notes else self._background
        is_background = background.explains(first, islice(self._waiting, 1, None), quiet_until) if background else False
        if is_background is None:
            return None
        if is_background:
            return _NOISE
        continues = bool(self.notes) and not self._stretch and first.onset - self.notes[-1].offset < _WITHIN_A_PHRASE
        enough, latest_onset = _STILL_SUNG if continues else PLAINLY_SUNG, first.onset
        for note in self._waiting:
            if note.onset > latest_onset:
                break
            if (early := detector.early_chance(note.onset, note.offset)) is None:
                return None
            if early >= enough:
                if background and background.is_faint_beside(first, note):
                    break
                return _SUNG
            if early < _HARDLY_SUNG:
                break
            enough, latest_onset = PLAINLY_SUNG, min(note.offset + _WITHIN_A_PHRASE, first.offset + _LONGEST_LEAD_UP)
        else:
            if quiet_until <= latest_onset:  # the phrase may yet go on
                return None
        return detector.chances(first.onset, first.offset)

    def _place(self, note: SungNote, chances: Floats) -> None:
        if _UNSURE[0] < chances[0] < _UNSURE[1]:
            self._unsure_seconds += note.offset - note.onset
        if chances[0] >= SINGING_FROM:
            self._end_stretch_before(np.inf)
            self.notes.append(replace(note, index=len(self.notes)))
        else:
            self._end_stretch_before(note.onset)
            self._stretch.append((note, chances))

    def _end_stretch_before(self, next_onset: float) -> None:
        if self._stretch and next_onset - self._stretch[-1][0].offset > _LONGEST_PAUSE:
            seconds = np.sum([chances * (note.offset - note.onset) for note, chances in self._stretch], axis=0)
            sound = OTHER_SOUNDS[seconds[1:].argmax()]
            self.left_out.append(LeftOut(self._stretch[0][0].onset, self._stretch[-1][0].offset, sound))
            self._stretch = []

    def _seeming_sung(self, notes: list[SungNote]) -> list[SungNote]:
        """A note that is too young to tell is taken for more of what came just before it."""
        if self._detector is None:
            return notes
        sung, other_sound_ended = [], self._stretch[-1][0].offset if self._stretch else -np.inf
        for note in notes:
            seems_sung = self._detector.seems_sung(note.onset, note.offset)
            if seems_sung or (seems_sung is None and note.onset - other_sound_ended > _LONGEST_PAUSE):
                sung.append(note)
                other_sound_ended = -np.inf
            else:
                other_sound_ended = note.offset
        return sung

    def _is_drowned(self, seconds: float) -> bool:
        """With hardly any singing made out, it goes by the worst moments of the whole take."""
        if self._detector is None:
            return False
        if sum(note.offset - note.onset for note in self.notes) < _LEAST_SUNG:
            steps = round(_LEAST_DIN / (STEP * FRAME_SECONDS))
            return bool(np.sort(self._detector.drowned(0, seconds))[-steps:].sum() >= _DIN_FROM * steps)
        lost = np.concatenate([self._detector.drowned(note.onset, note.offset) for note in self.notes]).mean()
        # A loud instrument that plays the tune is followed without a doubt, but the notes then half sound like it.
        chances = [self._detector.chances(note.onset, note.offset) for note in self.notes]
        played = np.mean([each[SOUNDS.index("instrument")] for each in chances if each is not None])
        return bool(lost >= _DROWNED_FROM or (lost >= _IN_COMPANY_FROM and played >= _HALF_PLAYED_FROM))

    def _second_voice(self) -> float:
        if self._detector is None or not self.notes:
            return 0
        chances = [self._detector.second_voice(note.onset, note.offset) for note in self.notes]
        return float(np.average(chances, weights=[note.offset - note.onset for note in self.notes]))


def _much_alike(note: SungNote, old: SungNote) -> bool:
    return abs(note.pitch - old.pitch) < _NOTICEABLE_PITCH and abs(note.offset - old.offset) < _NOTICEABLE_GROWTH
