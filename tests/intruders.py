"""Sounds that are not singing, put where a test wants them, so that it does not depend on how well they are heard."""

from dataclasses import replace

import numpy as np

from realtime.hearing.transcriber import Transcriber
from realtime.hearing.transcription import LeftOut, Transcription
from sungrecall.formats.targets import read_target

TUNE = "C4 E4 G4 E4"
TALK, PIANO, COUGH = LeftOut(0.2, 1.8, "speech"), LeftOut(2.0, 4.0, "instrument"), LeftOut(6.8, 7.0, "noise")


def sung_among(*left_out):
    """`TUNE`, sung from 4.5 s to 6.5 s."""
    notes = read_target(TUNE) + np.array([4.5, 4.5, 0])
    return Transcription(notes, duration=7.5, flags=("sounds_left_out",), left_out=left_out)


def only(*left_out):
    return replace(sung_among(*left_out), notes=np.empty((0, 3)))


def hear_as_a_piano(monkeypatch, notes=1, flags=()):
    """Make the engine take the first `notes` of every take for an instrument, unless it is told to keep any sound."""
    begin, finish = Transcriber.__init__, Transcriber.transcription

    def remember(self, *arguments, any_sound=False, **options):
        self.told_to_keep = any_sound
        begin(self, *arguments, any_sound=any_sound, **options)

    def leave_out(self):
        heard = finish(self)
        if self.told_to_keep or not len(heard):
            return heard
        played = heard.notes[:notes]
        return replace(
            heard,
            notes=heard.notes[notes:],
            confidence=heard.confidence[notes:],
            flags=(*heard.flags, "sounds_left_out", *flags),
            left_out=(LeftOut(float(played[0, 0]), float(played[-1, 1]), "instrument"),),
        )

    monkeypatch.setattr(Transcriber, "__init__", remember)
    monkeypatch.setattr(Transcriber, "transcription", leave_out)
