"""Random melodies on sampled instruments, played by FluidSynth, and on struck strings of our own."""

import itertools
import subprocess
from functools import cache
from pathlib import Path

import mido
import numpy as np
import soundfile
import soxr

from realtime.hearing.frames import RATE
from realtime.sound import Samples
from realtime.synth import stimuli
from scoring.notes import Contour, Notes, midi_to_hz
from training.clips import Clip, log_uniform
from training.singers import pick, random_melody

_SOUNDS = Path("/usr/share/sounds")
# Debian's fluid-soundfont-gm, musescore-general-soundfont-small and csound-soundfont; and timgm6mb-soundfont.
SOUNDFONTS = {
    False: [_SOUNDS / "sf2/FluidR3_GM.sf2", _SOUNDS / "sf3/MuseScore_General_Lite.sf3", _SOUNDS / "sf2/sf_GMbank.sf2"],
    True: [_SOUNDS / "sf2/TimGM6mb.sf2"],
}
"""By whether they are held out."""

# General MIDI programs. Choirs, flutes, horns, organs and synthesisers are too like a voice or a hum to be here.
_PIANOS = (0, 0, 0, 1, 2, 3, 4, 4, 5)
_PLUCKED_OR_STRUCK = (6, 7, 11, 12, 13, 15, 24, 24, 24, 25, 25, 26, 27, 32, 33, 45, 46, 105, 107)
_HELD = (40, 40, 41, 42, 48, 56, 57, 65, 66, 68)
_FAMILIES = {_PIANOS: 0.54, _PLUCKED_OR_STRUCK: 0.37, _HELD: 0.09}
_TUNES, _SECONDS, _SLOT = 350, 6, 10  # for each soundfont; a slot also holds the last note and its ringing
_ACCOMPANYING = (0, 1, 2, 4, 5, 6, 11, 19, 21, 24, 25, 27, 46, 48)  # with an organ, an accordion and strings
_PIANO_CHANCE = 0.4  # beside the pianos' share of those
_KEYS, _KEY_SECONDS = range(34, 90), 2
_TICKS_A_SECOND = 960  # mido's default tempo and resolution
_RENDER_RATE = 32000  # at 16 kHz, FluidSynth's samples would alias


def _played_melody(seconds: float, rng: np.random.Generator) -> Notes:
    notes = random_melody(seconds, rng.uniform(45, 78), rng)
    notes[:, 2] = notes[:, 2].round()
    notes[:, 1] = np.minimum(notes[:, 1], _SLOT - 2.5)
    return notes


def render_soundfont(soundfont: Path, scratch: Path) -> None:
    """Play random tunes, one in each slot of time, and keep the audio and the notes in `scratch`."""
    rng = np.random.default_rng([3, *soundfont.stem.encode()])
    events: list[tuple[float, mido.Message]] = []
    tunes = []
    for start in range(0, _TUNES * _SLOT, _SLOT):
        events.append((start, mido.Message("program_change", program=int(rng.choice(pick(_FAMILIES, rng))))))
        events.append((start, mido.Message("control_change", control=91, value=int(rng.choice([0, 0, 40])))))  # reverb
        notes, force = _played_melody(_SECONDS, rng) + (start + 0.05) * np.array([1, 1, 0]), rng.uniform(55, 110)
        for onset, offset, pitch in notes:
            velocity = int(np.clip(force + rng.normal(0, 6), 30, 127))
            events.append((onset, mido.Message("note_on", note=int(pitch), velocity=velocity)))
            events.append((offset - 0.01, mido.Message("note_off", note=int(pitch))))
        tunes.append(notes)
    np.save(scratch / f"{soundfont.stem}.notes.npy", np.concatenate(tunes))
    _render(events, soundfont, scratch, f"{soundfont.stem}.audio")


def render_keys(soundfont: Path, scratch: Path) -> None:
    """Play every key of each accompanying instrument once, so that `accompany` can play any tune at little cost."""
    events: list[tuple[float, mido.Message]] = []
    for slot, (program, key) in enumerate(itertools.product(_ACCOMPANYING, _KEYS)):
        start = slot * _KEY_SECONDS
        events.append((start, mido.Message("control_change", control=120)))  # all sound off
        events.append((start, mido.Message("program_change", program=program)))
        events.append((start, mido.Message("note_on", note=key, velocity=70 + 15 * (slot % 3))))
        events.append((start + _KEY_SECONDS - 0.1, mido.Message("note_off", note=key)))
    events.append((events[-1][0] + 1, mido.Message("control_change", control=120)))
    _render(events, soundfont, scratch, f"{soundfont.stem}.keys")


def _render(events: list[tuple[float, mido.Message]], soundfont: Path, scratch: Path, name: str) -> None:
    events.sort(key=lambda event: event[0])
    waits = np.diff([round(time * _TICKS_A_SECOND) for time, _ in events], prepend=0)
    track = mido.MidiTrack(message.copy(time=int(wait)) for (_, message), wait in zip(events, waits, strict=True))
    midi, wav = scratch / f"{name}.mid", scratch / f"{name}.wav"
    mido.MidiFile(tracks=[track]).save(midi)
    command = ["fluidsynth", "-ni", "-g", "0.6", "-r", str(_RENDER_RATE), "-F", str(wav), str(soundfont), str(midi)]
    subprocess.run(command, check=True, capture_output=True)
    audio = soxr.resample(soundfile.read(wav, dtype="float32")[0].mean(axis=1), _RENDER_RATE, RATE)
    wav.unlink()
    np.save(scratch / f"{name}.npy", audio)


@cache
def _rendered(soundfont: Path, scratch: Path) -> tuple[np.ndarray, Notes]:
    return tuple(np.load(scratch / f"{soundfont.stem}.{part}.npy", mmap_mode="r") for part in ("audio", "notes"))


def sampled_instrument(scratch: Path, held_out: bool, rng: np.random.Generator) -> Clip:
    audio, notes = _rendered(SOUNDFONTS[held_out][rng.integers(len(SOUNDFONTS[held_out]))], scratch)
    start = _SLOT * int(rng.integers(_TUNES))
    notes = notes[(notes[:, 0] >= start) & (notes[:, 0] < start + _SLOT)] - [start, start, 0]
    return _clip(np.array(audio[start * RATE : int((start + notes[-1, 1] + 0.7) * RATE)]), notes)


def accompany(notes: Notes, samples: int, scratch: Path, held_out: bool, rng: np.random.Generator) -> Samples:
    """`notes`, which may overlap, on the nearest keys of a random instrument."""
    soundfont = SOUNDFONTS[held_out][rng.integers(len(SOUNDFONTS[held_out]))]
    keys = np.load(scratch / f"{soundfont.stem}.keys.npy", mmap_mode="r")
    program = rng.integers(2 if rng.random() < _PIANO_CHANCE else len(_ACCOMPANYING))
    ringing = log_uniform(0.02, 0.15, rng) if rng.random() < 0.85 else rng.uniform(0.3, 1)  # the latter has the pedal
    time = np.arange(round((_KEY_SECONDS - 0.02) * RATE), dtype=np.float32) / RATE
    audio = np.zeros(samples + len(time), np.float32)
    for onset, offset, pitch in notes[(notes[:, 0] >= 0) & (notes[:, 0] < samples / RATE)]:
        slot = program * len(_KEYS) + np.clip(round(pitch), _KEYS[0], _KEYS[-1]) - _KEYS[0]
        heard = time[: round((max(offset - onset, 0.05) + 6 * ringing) * RATE)]
        released = np.maximum(heard - np.float32(offset - onset), 0)
        gain = np.exp(-released / np.float32(ringing)) * np.minimum(10 * (heard[-1] - heard), 1) * rng.lognormal(0, 0.2)
        audio[int(onset * RATE) :][: len(heard)] += keys[slot * _KEY_SECONDS * RATE :][: len(heard)] * gain
    return audio[:samples]


def struck_string(seconds: float, rng: np.random.Generator) -> Clip:
    """The piano that our own stimuli use, or another sum of partials that start at once and die, the highest first."""
    notes = _played_melody(seconds, rng)
    if rng.random() < 0.4:
        return _clip(soxr.resample(stimuli.render(notes).samples, stimuli.RATE, RATE), notes)
    roll_off, decay, damping = rng.uniform(0.7, 2.2), log_uniform(1.2, 5, rng), rng.uniform(0.25, 1)
    stiffness, ringing = rng.choice([0, log_uniform(5e-5, 6e-4, rng)]), rng.uniform(0.01, 0.08)
    numbers = np.arange(1, rng.integers(5, 14), dtype=np.float32)[:, None]
    gains = rng.lognormal(0, 0.5, numbers.shape).astype(np.float32) / numbers**roll_off
    audio = np.zeros(int((notes[-1, 1] + 0.5) * RATE), np.float32)
    for onset, offset, pitch in notes:
        time = np.arange(int((offset - onset + 5 * ringing) * RATE), dtype=np.float32) / RATE
        hz = float(midi_to_hz(pitch)) * numbers * np.sqrt(1 + float(stiffness) * numbers**2)
        partials = gains * (hz < RATE / 2) * np.exp(-decay * numbers**damping * time) * np.sin(2 * np.pi * hz * time)
        gate = np.minimum(time / 0.004, 1) * np.exp(-np.maximum(time - (offset - onset), 0) / ringing)
        audio[int(onset * RATE) :][: len(time)] += partials.sum(axis=0) * gate
    return _clip(audio, notes)


def _clip(audio: np.ndarray, notes: Notes) -> Clip:
    """The pitch is known only just after a note starts, as it may die away or ring on."""
    time = np.arange(0, len(audio) / RATE, 0.008)
    latest = notes[np.maximum(np.searchsorted(notes[:, 0], time) - 1, 0)]
    known = (time > latest[:, 0] + 0.05) & (time < np.minimum(latest[:, 1], latest[:, 0] + 0.3))
    return Clip(audio, "instrument", notes, Contour(time, np.where(known, midi_to_hz(latest[:, 2]), np.nan)))
