"""The sounds that the synthetic singer can make, and how they form syllables.

Sounds are keyed by their IPA letters. The numbers are our own rough choices.
"""

from dataclasses import dataclass, replace

import numpy as np

Formants = tuple[float, float, float]
"""The vocal tract's three lowest resonances, in Hz."""

NO_NOISE_DB = -80
NEUTRAL_NOISE_HZ = 1500


@dataclass(frozen=True)
class Phoneme:
    """One posture of an adult's vocal tract. Levels are in dB relative to a full vowel."""

    formants: Formants
    voice_db: float = 0
    muffle: float = 0
    """How closed the mouth is, from 0 to 1. Closing it takes away the upper harmonics."""
    noise_db: float = NO_NOISE_DB
    """The level of its hiss or burst."""
    noise_hz: float = NEUTRAL_NOISE_HZ
    """The centre of that noise's band."""
    seconds: float = 0.08
    """A consonant's usual length."""
    transition: float = 0.012
    """Seconds that the level and the muffle take to reach the next sound."""
    stop: bool = False
    """Whether the noise is a burst after a closure."""


VOWELS = {
    "a": Phoneme((750, 1250, 2550)),
    "æ": Phoneme((680, 1650, 2450)),
    "ɛ": Phoneme((550, 1800, 2550), voice_db=-1),
    "e": Phoneme((420, 2050, 2650), voice_db=-1),
    "i": Phoneme((290, 2250, 2950), voice_db=-3),
    "ə": Phoneme((500, 1400, 2450), voice_db=-1),
    "ɔ": Phoneme((580, 900, 2500)),
    "o": Phoneme((440, 800, 2550), voice_db=-1),
    "u": Phoneme((310, 780, 2300), voice_db=-3),
    "y": Phoneme((300, 1700, 2200), voice_db=-3),
}
HUM = Phoneme((260, 1100, 2300), muffle=0.9)

# Formants by where the mouth closes: at the lips, the ridge behind the teeth, or the palate.
_LIPS, _RIDGE, _PALATE = (250, 850, 2250), (250, 1700, 2650), (250, 2000, 2400)
# The columns are formants, voice_db, muffle, noise_db, noise_hz, seconds and transition.
CONSONANTS = {
    "b": Phoneme(_LIPS, -20, 1, -24, 900, 0.07, stop=True),
    "d": Phoneme(_RIDGE, -22, 1, -19, 3500, 0.06, stop=True),
    "g": Phoneme(_PALATE, -20, 1, -19, 2000, 0.07, stop=True),
    "p": Phoneme(_LIPS, -70, 1, -20, 1000, 0.10, stop=True),
    "t": Phoneme(_RIDGE, -70, 1, -15, 4200, 0.10, stop=True),
    "k": Phoneme(_PALATE, -70, 1, -16, 2100, 0.10, stop=True),
    "f": Phoneme(_LIPS, -70, 0.6, -28, 5000, 0.11),
    "s": Phoneme(_RIDGE, -70, 0.6, -15, 6200, 0.13),
    "ʃ": Phoneme(_PALATE, -70, 0.6, -13, 3200, 0.13),
    "h": Phoneme((600, 1500, 2500), -28, 0.5, -22, 1400, 0.09, 0.025),
    "v": Phoneme(_LIPS, -12, 0.8, -32, 4500, 0.07, 0.02),
    "z": Phoneme(_RIDGE, -12, 0.8, -20, 5800, 0.09, 0.02),
    "ð": Phoneme((330, 1450, 2600), -9, 0.5, -38, 4500, 0.05, 0.02),
    "m": Phoneme((260, 1000, 2250), -5, 0.85, seconds=0.10),
    "n": Phoneme((260, 1500, 2600), -5, 0.8, seconds=0.09),
    "l": Phoneme((340, 1350, 2800), -5, 0.4, seconds=0.08, transition=0.018),
    "ɹ": Phoneme((350, 1100, 1600), -5, 0.35, seconds=0.08, transition=0.04),
    "ɾ": Phoneme((350, 1600, 2500), -13, 0.5, seconds=0.03),
    "w": Phoneme((300, 620, 2250), -7, 0.5, seconds=0.08, transition=0.045),
    "j": Phoneme((260, 2250, 3050), -6, 0.25, seconds=0.08, transition=0.045),
    "ʔ": Phoneme((500, 1400, 2450), -30, 0.3, seconds=0.06, transition=0.02),
}
# Hummers part their notes with a catch in the throat or a puff through the nose.
HUM_BREAK = replace(HUM, voice_db=-22, noise_db=-38, seconds=0.06, transition=0.025)


@dataclass(frozen=True)
class SungSyllable:
    """What one note is sung on. The note starts with the vowel, after the `lead`."""

    lead: tuple[Phoneme, ...]
    """The consonants before the vowel."""
    vowel: Phoneme
    glide: Phoneme | None = None
    """The second vowel of a diphthong."""
    coda: Phoneme | None = None
    """The consonant after the vowel."""


_SPELLINGS = {"doo": "du", "dee": "di", "loo": "lu", "ah": "a", "oo": "u", "ee": "i"}

# What random lyrics are drawn from. A sound that is listed twice is twice as likely.
_GLIDES = "iuəea"
_CODAS = "nnmlɹsstkz"
_LEADS = [*"bdgptkfsʃhvzðmnlɹɾwjʔmnllndwj", "st", "tɹ", "bl", "pl", "gɹ", "tʃ", "kw", "nd", "mb", "sn", "lj"]
_MELISMA_CHANCE = 0.12  # that a note carries on the vowel of the one before
_NO_LEAD_CHANCE = 0.08
_GLIDE_CHANCE = 0.2
_CODA_CHANCE = 0.25


def spell(syllables: str, previous: SungSyllable | None, rng: np.random.Generator) -> SungSyllable:
    """The next syllable: "hum", "lyrics" for random words, or one spelt out, such as "da", "doo" or "a"."""
    if syllables == "hum":
        return SungSyllable((), HUM)
    if syllables == "lyrics":
        return _random_syllable(previous, rng)
    *lead, vowel = list(_SPELLINGS.get(syllables, syllables))
    return SungSyllable(tuple(CONSONANTS[letter] for letter in lead), VOWELS[vowel])


def _random_syllable(previous: SungSyllable | None, rng: np.random.Generator) -> SungSyllable:
    if previous and not previous.coda and rng.random() < _MELISMA_CHANCE:
        return SungSyllable((), previous.glide or previous.vowel)  # a melisma
    lead = "" if rng.random() < _NO_LEAD_CHANCE else rng.choice(_LEADS)
    return SungSyllable(
        lead=tuple(CONSONANTS[letter] for letter in lead),
        vowel=VOWELS[rng.choice(list(VOWELS))],
        glide=VOWELS[rng.choice(list(_GLIDES))] if rng.random() < _GLIDE_CHANCE else None,
        coda=CONSONANTS[rng.choice(list(_CODAS))] if rng.random() < _CODA_CHANCE else None,
    )
