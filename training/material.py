"""Random clips of each kind of sound, drawn from one side of the training data."""

import io
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile
import soxr

from realtime.hearing.frames import RATE
from scoring.notes import Contour, Notes
from training.clips import NO_NOTES, Clip, at_speed, excerpt, log_uniform
from training.damage import add_hum
from training.edits import bend, hurry, into_consonants
from training.instruments import sampled_instrument, struck_string
from training.recordings import read_audio, read_contour, read_labels, recordings
from training.singers import synthetic_singer
from training.sung_speech import set_to_music
from training.tones import fading_tone, own_stimulus, plain_tone, slow_slides

UNPITCHED = ("rain", "sea-waves", "helicopter", "fire-crackling", "clock-tick")
"""The kinds of noise that hold no notes."""
SINGERS = ("ssvd", "pjs", "mir1k", "qbsh", "ioacas", "singreal")
"""The sets of real singing."""
_UNVOICED = Contour(np.zeros(1), np.zeros(1))
_STRAY_LABEL = 100  # two of SSVD's files open with a label above this MIDI number
_STIMULUS_CHANCE = 0.1
_TALK_OVER_MUSIC = 0.12
_SPEEDS = (0.68, 1.5)
_LOWEST_CENTRE = 44  # slowing a low voice stops when its median pitch gets here
_LANGUAGES = ("en-us", "en-gb", "de", "fr", "es", "it", "nl", "pl", "tr", "fi")
_ESPEAK_VOICES = ("m1", "m2", "m3", "m4", "m7", "f1", "f2", "f3", "f4", "f5", "klatt", "klatt2")
_TALK = (
    "the a is of to and now again please ready okay sorry start sing melody when you are I think that was wrong can we "
    "try it once more number two seven participant listen first then back thank very good next one hello well right"
)


@dataclass(frozen=True)
class Material:
    """Each public method gives one clip, and is named for its source."""

    data: Path
    scratch: Path
    """Where the rendered instruments and the model's labels are."""
    held_out: bool

    def ssvd(self, rng: np.random.Generator) -> Clip:
        path = self._any("ssvd", rng)
        notes = read_labels(path)
        clip = _in_another_voice(Clip(read_audio(path), "singing", notes[notes[:, 2] < _STRAY_LABEL]), rng)
        return _edited(clip, 0.5, 0.4, rng)

    def pjs(self, rng: np.random.Generator) -> Clip:
        path = self._any("pjs", rng)
        clip = into_consonants(Clip(read_audio(path), "singing", read_labels(path)))
        return _edited(_in_another_voice(clip, rng), 0, 0.25, rng)

    def mir1k(self, rng: np.random.Generator) -> Clip:
        path = self._any("mir1k", rng)
        return _in_another_voice(Clip(read_audio(path), "singing", self._model_labels(path), read_contour(path)), rng)

    def qbsh(self, rng: np.random.Generator) -> Clip:
        path = self._any("qbsh", rng)
        return _in_another_voice(Clip(read_audio(path), "singing", self._model_labels(path)), rng)

    def ioacas(self, rng: np.random.Generator) -> Clip:
        path = self._any("ioacas", rng)
        return _in_another_voice(Clip(read_audio(path), "singing", self._model_labels(path)), rng)

    def singreal(self, rng: np.random.Generator) -> Clip:
        path = self._any("singreal", rng)
        return _edited(_in_another_voice(Clip(read_audio(path), "singing", self._model_labels(path)), rng), 0, 0.2, rng)

    def any_singer(self, rng: np.random.Generator) -> Clip:
        """With a model-labelled pitch track, and no notes."""
        path = self._any(str(rng.choice(SINGERS)), rng)
        return _in_another_voice(Clip(read_audio(path), "singing", None, self._model_pitch(path)), rng)

    def talker(self, rng: np.random.Generator) -> Clip:
        """Likewise."""
        path = self._any("speech", rng)
        return Clip(read_audio(path), "speech", None, self._model_pitch(path))

    def band(self, rng: np.random.Generator) -> Clip:
        audio = read_audio(self._any("backing", rng))
        clip = Clip(np.roll(audio, rng.integers(len(audio))), "instrument", NO_NOTES, _UNVOICED)
        return at_speed(clip, log_uniform(0.72, 1.4, rng))

    def hum(self, rng: np.random.Generator) -> Clip:
        hiss = rng.standard_normal(int(RATE * rng.uniform(2, 6)), dtype=np.float32)
        return Clip(add_hum(hiss, rng.uniform(-60, -10), rng), "noise", NO_NOTES, _UNVOICED)

    def sung_speech(self, rng: np.random.Generator) -> Clip:
        song = set_to_music(read_audio(self._any("speech", rng)), rng)
        return at_speed(into_consonants(song), log_uniform(0.88, 1.12, rng))

    def synthetic(self, rng: np.random.Generator) -> Clip:
        return _perhaps_cut_off(into_consonants(synthetic_singer(_length(rng), rng)), rng)

    def tone(self, rng: np.random.Generator) -> Clip:
        make = own_stimulus if rng.random() < _STIMULUS_CHANCE else plain_tone
        return _perhaps_cut_off(make(_length(rng), rng), rng)

    def fading(self, rng: np.random.Generator) -> Clip:
        return fading_tone(_length(rng), rng)

    def slides(self, rng: np.random.Generator) -> Clip:
        return slow_slides(_length(rng), rng)

    def instrument(self, rng: np.random.Generator) -> Clip:
        if rng.random() < 0.15:
            return struck_string(_length(rng), rng)
        clip = sampled_instrument(self.scratch, self.held_out, rng)
        return at_speed(clip, log_uniform(0.85, 1.2, rng)) if rng.random() < 0.5 else clip

    def unsung(self, rng: np.random.Generator) -> Clip:
        """What leads when nobody sings. It is always given company, so that a tune over a band need not be a singer."""
        return self.speech(rng) if rng.random() < _TALK_OVER_MUSIC else self.instrument(rng)

    def speech(self, rng: np.random.Generator) -> Clip:
        clip = Clip(read_audio(self._any("speech", rng)), "speech")
        if rng.random() < 0.2:  # a word or two
            start = rng.uniform(0.3, max(clip.seconds - 1.5, 0.4))
            clip = excerpt(clip, start, start + rng.uniform(0.8, 1.6))
        return at_speed(clip, log_uniform(0.75, 1.35, rng)) if rng.random() < 0.7 else clip

    def espeak(self, rng: np.random.Generator) -> Clip:
        """Synthetic talk, so that being synthetic is no sign of singing."""
        words = [
            word + rng.choice(["", "", "", "", "", ",", ".", "?"])
            for word in rng.choice(_TALK.split(), rng.integers(3, 14))
        ]
        voice = f"{rng.choice(_LANGUAGES)}+{rng.choice(_ESPEAK_VOICES)}"
        options = ["-v", voice, "-s", str(rng.integers(120, 220)), "-p", str(rng.integers(25, 80))]
        wav = subprocess.run(["espeak-ng", *options, "--stdout", " ".join(words)], check=True, capture_output=True)
        audio, rate = soundfile.read(io.BytesIO(wav.stdout), dtype="float32")
        return Clip(soxr.resample(audio, rate, RATE), "speech")

    def noise(self, rng: np.random.Generator) -> Clip:
        return self._noise(self._any("noise", rng), rng)

    def din(self, rng: np.random.Generator) -> Clip:
        """Noise with no notes in it."""
        paths = [path for path in recordings(self.data, "noise", self.held_out) if path.name.startswith(UNPITCHED)]
        return self._noise(paths[rng.integers(len(paths))], rng)

    def _noise(self, path: Path, rng: np.random.Generator) -> Clip:
        clip = at_speed(Clip(read_audio(path), "noise"), log_uniform(0.7, 1.35, rng))
        return replace(clip, notes=NO_NOTES, contour=_UNVOICED) if path.name.startswith(UNPITCHED) else clip

    def _any(self, name: str, rng: np.random.Generator) -> Path:
        paths = recordings(self.data, name, self.held_out)
        return paths[rng.integers(len(paths))]

    def _model_labels(self, path: Path) -> Notes | None:
        stored = self.scratch / f"{path.stem}.notes.npy"
        return np.load(stored) if stored.exists() else None

    def _model_pitch(self, path: Path) -> Contour:
        return Contour(*np.load(self.scratch / f"{path.stem}.pitch.npy"))


def _length(rng: np.random.Generator) -> float:
    """In seconds. Some takes are a note or two."""
    return float(rng.choice([7, 7, 7, rng.uniform(0.3, 2.5)]))


def _in_another_voice(clip: Clip, rng: np.random.Generator) -> Clip:
    """Up to 12 s of a recording, most often at another speed."""
    start = max(0, rng.uniform(-4, max(clip.seconds - 8, 0)))
    centre = 52.0 if clip.notes is None or not len(clip.notes) else float(np.median(clip.notes[:, 2]))
    slowest = np.clip(2 ** ((_LOWEST_CENTRE - centre) / 12), _SPEEDS[0], 0.9)
    speed = log_uniform(slowest, _SPEEDS[1], rng) if rng.random() < 0.75 else log_uniform(0.95, 1.05, rng)
    return at_speed(excerpt(clip, start, start + 12), speed)


def _edited(clip: Clip, hurry_chance: float, bend_chance: float, rng: np.random.Generator) -> Clip:
    assert clip.notes is not None
    audio, notes = clip.audio, clip.notes
    if rng.random() < hurry_chance:
        audio, notes = hurry(audio, notes, rng)
    if rng.random() < bend_chance:
        audio, notes = bend(audio, notes, rng)
    return Clip(audio, clip.sound, notes)


def _perhaps_cut_off(clip: Clip, rng: np.random.Generator) -> Clip:
    """Some recordings start or end while a note is sounding."""
    assert clip.notes is not None
    first, last = clip.notes[0], clip.notes[-1]
    start = rng.uniform(first[0], first[:2].mean()) if rng.random() < 0.08 else 0
    return excerpt(clip, start, last[1] - 0.03 if rng.random() < 0.15 else clip.seconds)
