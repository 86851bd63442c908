"""A stored take's sounds, for a page. They are written anew, so that nothing but the sound goes with them."""

import io
from pathlib import Path

import numpy as np
import soundfile
from fastapi.responses import Response

from realtime.sound import Sound
from realtime.synth.stimuli import render
from scoring.errors import InputError
from sungrecall.formats.recordings.audio import open_audio
from sungrecall.study.store.folder import DataFolder
from sungrecall.trial.hear import singers_channel
from sungrecall.trial.recorded import read_sound
from sungrecall.trial.trial import Trial

LOUDEST, MOST_GAIN = 0.8, 30
"""The peak to which a take is brought, so that level tells a rater nothing, unless it is all but silent."""


def as_wav(sound: Sound) -> Response:
    wav = io.BytesIO()
    soundfile.write(wav, sound.samples, sound.rate, format="WAV")
    return Response(wav.getvalue(), media_type="audio/wav")


def model_sound(folder: DataFolder, trial: Trial) -> Sound:
    """The recording that was played, if the folder has it, or else the notes as they were asked for."""
    for copy in folder.stimulus("").glob(f"{trial.stimulus_sha256}.*") if trial.stimulus_sha256 else ():
        return read_sound(copy)
    notes = trial.notes_to_sing
    return render(notes - notes[0, 0] * np.array([1, 1, 0]), trial.timbre)


def take_sound(audio: Path, trial: Trial) -> Sound:
    try:
        with open_audio(audio) as opened:
            samples = np.concatenate([singers_channel(trial, block).mean(axis=1) for block in opened.blocks()])
    except InputError:  # its message has the file's place, and so the participant's number
        raise InputError("This take's recording can't be played.") from None
    return Sound(samples * min(LOUDEST / (np.abs(samples).max() or 1), MOST_GAIN), opened.rate)
