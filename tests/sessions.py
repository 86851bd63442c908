"""A made-up testing session: a piano's models and the synthetic singer's answers, in one recording."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from typer.testing import CliRunner

import sungrecall
from realtime.sound import Samples
from realtime.synth.singer import sing
from scoring.notes import Floats
from sungrecall.cli.main import app
from sungrecall.formats.writers import note_file

RATE = 16_000
TUNES = {
    "up": "C4 D4 E4 G4 A4:2",
    "down": "A4 F4 D4 E4 C4:2",
    "Träume": "C4 G4 E4 C5 G4:2",
    "unused": "E4 E4 B3 B4 F4:2",
}
SCRIPT = ("model down", "answer down", "model up", "model Träume", "model Träume", "answer Träume", "answer Träume")


@cache
def sound_of(part: str) -> Samples:
    role, name = part.split()
    notes = sungrecall.melody(TUNES[name])
    sound = (
        sungrecall.synthesise(notes, rate=RATE)
        if role == "model"
        else sing(notes - [0, 0, 3], seed=list(TUNES).index(name))
    )
    return np.asarray(0.3 * sound / np.abs(sound).max())


def session_samples(script: Sequence[str] = SCRIPT) -> tuple[Floats, Floats]:
    """With the time at which each part begins."""
    parts = [np.pad(sound_of(part), (RATE, 0)) for part in script]
    samples = np.concatenate([*parts, np.zeros(RATE)])
    starts = 1 + np.cumsum([0, *map(len, parts[:-1])]) / RATE
    return samples + np.random.default_rng(0).normal(0, 2e-4, len(samples)), starts


def write_session(folder: Path, name: str = "p01.wav", script: Sequence[str] = SCRIPT) -> Floats:
    (folder / "targets").mkdir(parents=True, exist_ok=True)
    for tune, typed in TUNES.items():
        (folder / f"targets/{tune}.csv").write_bytes(note_file(sungrecall.melody(typed)))
    samples, starts = session_samples(script)
    (folder / name).parent.mkdir(exist_ok=True)
    soundfile.write(folder / name, samples, RATE)
    return starts


def command(*words: object, status: int = 0) -> str:
    """What it said. A user's mistake raises InputError."""
    outcome = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.stderr
    return outcome.stderr
