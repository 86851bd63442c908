"""The sounds that the synthetic singer can make, and how they form syllables."""

from dataclasses import dataclass, replace

import numpy as np

Formants = tuple[float, float, float]


@dataclass(frozen=True)
class Sound:
    """One posture of an adult's vocal tract. Levels are in dB relative to a full vowel."""

    formants: Formants
    voice_db: float = 0
    muffle: float = 0
    """How closed the mouth is, from 0 to 1. Closing it takes away the upper harmonics."""
    noise_db: float = -80
    noise_hz: float = 1500
    seconds: float = 0.08
    """A consonant's usual length."""
    transition: float = 0.012
    """Seconds that the level and the muffle take to reach the next sound."""
    stop: bool = False
    """Whether the noise is a burst after a closure."""


VOWELS = {
    "a": Sound((750, 1250, 2550)),
    "æ": Sound((680, 1650, 2450)),
    "ɛ": Sound((550, 1800, 2550), voice_db=-1),
    "e": Sound((420, 2050, 2650), voice_db=-1),
    "i": Sound((290, 2250, 2950), voice_db=-3),
    "ə": Sound((500, 1400, 2450), voice_db=-1),
    "ɔ": Sound((580, 900, 2500)),
    "o": Sound((440, 800, 2550), voice_db=-1),
    "u": Sound((310, 780, 2300), voice_db=-3),
    "y": Sound((300, 1700, 2200), voice_db=-3),
}
HUM = Sound((260, 1100, 2300), muffle=0.9)

_LIPS, _RIDGE, _PALATE = (250, 850, 2250), (250, 1700, 2650), (250, 2000, 2400)
CONSONANTS = {
    "b": Sound(_LIPS, -20, 1, -24, 900, 0.07, stop=True),
    "d": Sound(_RIDGE, -22, 1, -19, 3500, 0.06, stop=True),
    "g": Sound(_PALATE, -20, 1, -19, 2000, 0.07, stop=True),
    "p": Sound(_LIPS, -70, 1, -20, 1000, 0.10, stop=True),
    "t": Sound(_RIDGE, -70, 1, -15, 4200, 0.10, stop=True),
    "k": Sound(_PALATE, -70, 1, -16, 2100, 0.10, stop=True),
    "f": Sound(_LIPS, -70, 0.6, -28, 5000, 0.11),
    "s": Sound(_RIDGE, -70, 0.6, -15, 6200, 0.13),
    "ʃ": Sound(_PALATE, -70, 0.6, -13, 3200, 0.13),
    "h": Sound((600, 1500, 2500), -28, 0.5, -22, 1400, 0.09, 0.025),
    "v": Sound(_LIPS, -12, 0.8, -32, 4500, 0.07, 0.02),
    "z": Sound(_RIDGE, -12, 0.8, -20, 5800, 0.09, 0.02),
    "ð": Sound((330, 1450, 2600), -9, 0.5, -38, 4500, 0.05, 0.02),
    "m": Sound((260, 1000, 2250), -5, 0.85, seconds=0.10),
    "n": Sound((260, 1500, 2600), -5, 0.8, seconds=0.09),
    "l": Sound((340, 1350, 2800), -5, 0.4, seconds=0.08, transition=0.018),
    "ɹ": Sound((350, 1100, 1600), -5, 0.35, seconds=0.08, transition=0.04),
    "ɾ": Sound((350, 1600, 2500), -13, 0.5, seconds=0.03),
    "w": Sound((300, 620, 2250), -7, 0.5, seconds=0.08, transition=0.045),
    "j": Sound((260, 2250, 3050), -6, 0.25, seconds=0.08, transition=0.045),
    "ʔ": Sound((500, 1400, 2450), -30, 0.3, seconds=0.06, transition=0.02),
}
# Hummers part their notes with a catch in the throat or a puff through the nose.
HUM_BREAK = replace(HUM, voice_db=-22, noise_db=-38, seconds=0.06, transition=0.025)


@dataclass(frozen=True)
class Syllable:
    """What one note is sung on. The note starts with the vowel, after the `lead`."""

    lead: tuple[Sound, ...]
    vowel: Sound
    glide: Sound | None = None
    coda: Sound | None = None


_SPELLINGS = {"doo": "du", "dee": "di", "loo": "lu", "ah": "a", "oo": "u", "ee": "i"}
_LEADS = [*"bdgptkfsʃhvzðmnlɹɾwjʔmnllndwj", "st", "tɹ", "bl", "pl", "gɹ", "tʃ", "kw", "nd", "mb", "sn", "lj"]


def spell(syllables: str, previous: Syllable | None, rng: np.random.Generator) -> Syllable:
    """The next syllable: "hum", "lyrics" for random words, or one spelt out, such as "da", "doo" or "a"."""
    if syllables == "hum":
        return Syllable((), HUM)
    if syllables == "lyrics":
        return _random_syllable(previous, rng)
    *lead, vowel = list(_SPELLINGS.get(syllables, syllables))
    return Syllable(tuple(CONSONANTS[letter] for letter in lead), VOWELS[vowel])


def _random_syllable(previous: Syllable | None, rng: np.random.Generator) -> Syllable:
    if previous and not previous.coda and rng.random() < 0.12:
        return Syllable((), previous.glide or previous.vowel)  # a melisma
    lead = "" if rng.random() < 0.08 else rng.choice(_LEADS)
    return Syllable(
        lead=tuple(CONSONANTS[letter] for letter in lead),
        vowel=VOWELS[rng.choice(list(VOWELS))],
        glide=VOWELS[rng.choice(list("iuəea"))] if rng.random() < 0.2 else None,
        coda=CONSONANTS[rng.choice(list("nnmlɹsstkz"))] if rng.random() < 0.25 else None,
    )
