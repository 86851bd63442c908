"""What sounds while someone sings: an instrument that plays their tune or its chords, a band, talk or a neighbour."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from realtime.sound import Samples
from scoring.notes import Notes, hz_to_midi
from training.clips import Clip
from training.damage import add_any_room
from training.instruments import accompany
from training.material import Material
from training.singers import pick

_KINDS = {"tune": 0.27, "chords": 0.07, "band": 0.27, "talk": 0.17, "neighbour": 0.22}
_WITH_NO_SINGER = {"band": 0.72, "chords": 0.14, "tune": 0.06, "talk": 0.08}
_SOUNDS = {"talk": "speech", "neighbour": "another_voice"}
_NEIGHBOURS = {"any_singer": 0.94, "synthetic": 0.06}
_TALKERS = {"speech": 0.95, "espeak": 0.05}
_MUSIC_DB, _LOUD_MUSIC_DB = (-20, -2), (-3, 9)
_VOICE_DB, _LOUD_VOICE_DB = (-22, -8), (-8, 0)
_LOUD_CHANCE = 0.15
_EQUAL_VOICE_DB = -5  # from here, nothing says which of two voices is the singer
_OWN_ROOM_CHANCE = 0.3
_TRIADS = np.array([[0, -4, -7], [0, -3, -7], [0, -5, -8], [0, -5, -9], [0, -3, -8], [0, -4, -9]])  # under a note


@dataclass(frozen=True)
class Company:
    audio: Samples
    kind: str
    db: float
    """Its peaks against the singer's."""

    @property
    def sound(self) -> str:
        """One of `realtime.hearing.singing.SOUNDS`."""
        return _SOUNDS.get(self.kind, "instrument")

    @property
    def is_voice(self) -> bool:
        return self.kind in _SOUNDS

    @property
    def rivals_the_singer(self) -> bool:
        return self.is_voice and self.db > _EQUAL_VOICE_DB


def company(singer: Clip, start: float, samples: int, material: Material, rng: np.random.Generator) -> Company:
    """For a scene of that many `samples`, in which the `singer` begins at `start` seconds. Its level comes later."""
    kind, tune = (
        pick(_KINDS if singer.sound == "singing" else _WITH_NO_SINGER, rng),
        sung_tune(singer) + np.array([start, start, 0]),
    )
    if kind in ("tune", "chords") and len(tune):
        played = _played(tune, kind, rng)
        audio = accompany(played, samples, material.scratch, material.held_out, rng)
    else:
        kind = kind if kind in _SOUNDS else "band"
        source = getattr(material, pick({"talk": _TALKERS, "neighbour": _NEIGHBOURS}.get(kind, {"band": 1}), rng))
        audio = np.resize(np.concatenate([source(rng).audio for _ in range(2 if kind == "talk" else 1)]), samples)
    if rng.random() < _OWN_ROOM_CHANCE:
        audio = add_any_room(audio, rng)
    usual, loud = (_VOICE_DB, _LOUD_VOICE_DB) if kind in _SOUNDS else (_MUSIC_DB, _LOUD_MUSIC_DB)
    db = rng.uniform(*loud) if rng.random() < _LOUD_CHANCE else rng.triangular(usual[0], usual[1] - 3, usual[1])
    return Company(audio, kind, db)


def sung_tune(singer: Clip) -> Notes:
    """Its notes, or else the stretches in which its pitch stays near one semitone."""
    if singer.notes is not None:
        return singer.notes
    if singer.contour is None:
        return np.zeros((0, 3))
    time = np.arange(0, singer.seconds, 0.02)
    hz = np.nan_to_num(singer.contour.hz)[
        np.searchsorted(singer.contour.time, time).clip(max=len(singer.contour.hz) - 1)
    ]
    keys = ndimage.median_filter(np.where(hz > 0, hz_to_midi(np.maximum(hz, 1)), 0), 11).round()
    edges = np.flatnonzero(np.diff(keys, prepend=-1, append=-1))
    notes = np.column_stack([0.02 * edges[:-1], 0.02 * edges[1:], keys[edges[:-1]]])
    return np.asarray(notes[(notes[:, 2] > 0) & (notes[:, 1] - notes[:, 0] > 0.11)])


def _played(tune: Notes, kind: str, rng: np.random.Generator) -> Notes:
    """A singer is often late or wrong, so what is played must be no guide to what is sung."""
    played = tune.copy()
    played[:, 2] += rng.choice([0, 0, 0, 0, 12, -12])
    played[:, 2] += (rng.random(len(tune)) < rng.choice([0, 0.3, 0.7])) * rng.choice([-3, -2, -1, 1, 2, 3], len(tune))
    if rng.random() < 0.35:  # legato
        played[:-1, 1] = np.minimum(played[1:, 0], played[:-1, 1] + 0.6)
    early = rng.choice([0, rng.normal(0.03, 0.05), rng.normal(0.05, 0.15)])
    played[:, :2] -= rng.normal(early, rng.choice([0.005, 0.03, 0.07]), (len(tune), 1))
    if rng.random() < 0.3:  # an introduction
        played = np.concatenate([played - (tune[-1, 1] - tune[0, 0] + 0.1) * np.array([1, 1, 0]), played])
    if kind == "tune" and rng.random() < 0.7:
        return played
    beat = rng.uniform(0.35, 1.3)
    times = np.arange(max(played[0, 0], 0), played[-1, 1], beat)
    tops = played[(np.searchsorted(played[:, 0], times) - 1).clip(0), 2]
    pitches = (tops[:, None] + _TRIADS[rng.integers(len(_TRIADS), size=len(times))] - [0, 0, 12]).ravel()
    chords = np.column_stack([times.repeat(3), times.repeat(3) + beat * rng.uniform(0.6, 1), pitches])
    return chords if kind == "chords" else np.concatenate([played, chords[np.arange(len(chords)) % 3 > 0]])
