"""Edits that make labelled sight-singing more like songs, and keep its labels true."""

from dataclasses import replace

import numpy as np
import soxr
from scipy import ndimage, signal

from realtime.hearing.frames import RATE
from realtime.sound import Samples
from scoring.notes import Notes
from training.clips import Clip

_FADE = np.linspace(0, 1, 320, dtype=np.float32)
_REACH = 120  # half the longest period
_CONTROL_STEP = 0.004
_VOICE_BAND = signal.butter(2, (70, 1200), "bandpass", fs=RATE, output="sos")  # where a hum is, and a hiss is not
_STILL_SOUNDING_DB = 15  # under the note's usual level
_MOST_EARLIER, _MOST_LATER = 0.02, 0.035


def into_consonants(clip: Clip) -> Clip:
    """Let notes that were labelled by their vowels reach a little way into the voiced sounds on either side.

    Some annotators count a hummed consonant as part of a note, and some don't. These times lie between theirs.
    """
    if clip.notes is None:
        return clip
    step = round(_CONTROL_STEP * RATE)
    power = np.square(signal.sosfilt(_VOICE_BAND, np.pad(clip.audio, (0, -len(clip.audio) % step))))
    power = np.convolve(power.reshape(-1, step).mean(axis=1), np.ones(3) / 3, "same")
    notes, ended = clip.notes.copy(), 0.0
    for note, following in zip(notes, [*notes[1:, 0], clip.seconds], strict=False):
        first, last = (note[:2] / _CONTROL_STEP).round().astype(int)
        sounding = power > np.median(power[first : last + 1]) * 10 ** (-_STILL_SOUNDING_DB / 10)
        before, after = (
            np.append(side, False).argmin() * _CONTROL_STEP for side in (sounding[:first][::-1], sounding[last:])
        )
        note[0] -= min(before / 2, _MOST_EARLIER, max(note[0] - ended, 0))
        note[1] = ended = note[1] + min(after, _MOST_LATER, max(following - note[1], 0) * 2 / 3)
    return replace(clip, notes=notes)


def hurry(audio: Samples, notes: Notes, rng: np.random.Generator) -> tuple[Samples, Notes]:
    """Cut whole periods from the middle of notes, as songs move faster than sight-singing."""
    notes = notes.copy()
    for index in range(len(notes)):
        onset, offset = (notes[index, :2] * RATE).astype(int)
        cut = int((offset - onset - 0.11 * RATE) * rng.uniform(0.3, 1))
        if onset < 0 or offset + 600 > len(audio) or cut < 400 or rng.random() < 0.3:
            continue
        at = (onset + offset - cut) // 2
        leaving = audio[at : at + len(_FADE)]
        cut += int(np.argmax(np.correlate(audio[at + cut - _REACH : at + cut + _REACH + len(_FADE)], leaving))) - _REACH
        join = leaving * _FADE[::-1] + audio[at + cut : at + cut + len(_FADE)] * _FADE
        audio = np.concatenate([audio[:at], join, audio[at + cut + len(_FADE) :]])
        notes[:, :2] -= cut / RATE * (notes[:, :2] * RATE > at)
    return audio, notes


def bend(audio: Samples, notes: Notes, rng: np.random.Generator) -> tuple[Samples, Notes]:
    """Vary the playing speed within notes, to give a real voice vibrato, scoops and slurs to new notes."""
    time = np.arange(0, len(audio) / RATE, _CONTROL_STEP)
    semitones = np.zeros(len(time))
    vibrato, speed = rng.choice([0, rng.uniform(0.2, 1.2)]), rng.uniform(4, 7)
    scoop, slurring = rng.choice([0, rng.uniform(0.5, 2)]), rng.choice([0, 0.5])
    bent = []
    for onset, offset, pitch in notes:
        since, length = time - onset, offset - onset
        inside = np.clip(np.minimum(since + 0.06, length + 0.06 - since) / 0.06, 0, 1)
        curve = vibrato * np.clip(since / 0.3 - 0.3, 0, 1) * np.sin(2 * np.pi * speed * since + rng.uniform(0, 6))
        curve -= scoop * rng.random() * np.clip(1 - since / min(rng.uniform(0.05, 0.14), 0.45 * length), 0, 1)
        if length > 0.42 and rng.random() < slurring:
            slur, step = rng.uniform(0.22, length - 0.18), rng.choice([-4, -3, -2, -2, -1, 1, 2, 2, 3])
            curve += step * (0.5 + 0.5 * np.sin(np.pi * np.clip((since - slur) / rng.uniform(0.05, 0.15), -0.5, 0.5)))
            bent.append([onset, onset + slur, pitch])
            onset, pitch = onset + slur, pitch + step
        bent.append([onset, offset, pitch])
        semitones += inside * curve

    played = np.cumsum(2 ** (-semitones / 12)) * _CONTROL_STEP - _CONTROL_STEP
    fine = soxr.resample(audio, RATE, 4 * RATE, "LQ")  # so that straight lines between samples will do
    source = np.interp(np.arange(int(played[-1] * RATE)) / RATE, played, time) * 4 * RATE
    moved = np.array(bent).reshape(-1, 3)
    moved[:, :2] += np.interp(moved[:, :2], time, played - time)
    return np.interp(source, np.arange(len(fine)), fine).astype(np.float32), moved


def fade_held_notes(audio: Samples, notes: Notes, rng: np.random.Generator) -> Samples:
    """As the noise suppression of a call does, which takes a steady sound for noise until the next one begins."""
    patience, db_a_second, depth_db = rng.uniform(0.12, 0.5), rng.uniform(25, 140), rng.uniform(10, 34)
    time = np.arange(0, len(audio) / RATE, _CONTROL_STEP)
    latest = np.searchsorted(notes[:, 0], time + 0.03) - 1
    held = np.where(latest >= 0, time - notes[latest, 0], 0)
    gain = ndimage.uniform_filter1d(10 ** (-np.clip((held - patience) * db_a_second, 0, depth_db) / 20), 7)
    return np.asarray(audio * np.interp(np.arange(len(audio)) / RATE, time, gain), np.float32)
