"""What the commands print and write, as lines of `OWNER: FACT`."""

import csv
import json
import re
import shutil
import tomllib

import numpy as np
import soundfile

import sungrecall
from tests.released.user import SAMPLES, command, events, fake_devices, table
from tests.tones import RATE, held, rest, take

KIOSK_FOLDER = SAMPLES / "folder_v1"
MELODIES = "five-note lick major-scale arpeggio twinkle frere-jacques ode-to-joy happy-birthday amazing-grace"
PROFILES = "standard vignette musicassessr"
STUDIES = "example battery learning"


def keys(owner, value, path="", *, closed=()):
    """Every key in some JSON, such as `notes[].onset`. What lies under a key in `closed` is left out."""
    if isinstance(value, list):
        for item in value:
            yield from keys(owner, item, f"{path}[]", closed=closed)
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = f"{path}.{key}" if path else key
            yield f"{owner}: has {inner}"
            if key not in closed:
                yield from keys(owner, item, inner, closed=closed)


def printed_json(scratch):
    def printed(name, *arguments):
        return keys(f"{name} --json", json.loads(command(name, *arguments, "--json")))

    yield from printed("score", "C4 E4 G4", SAMPLES / "transcribe_v1/take.flac", "--start", 0.1, "--end", 1.4)
    soundfile.write(notes := scratch / "notes.wav", take(held(50, 1), rest(1), held(62, 1), before=1), RATE)
    yield from printed("check", "--input", notes, "--fast")
    yield from printed("range", "--input", notes, "--fast")
    with fake_devices(scratch):
        yield from printed("devices")
        yield from printed("calibrate", "--output", "Loudspeaker")


def live_events(scratch):
    # The singer leaves out the A, and changes key after two notes, whose verdicts must then be revised.
    sung = [part for pitch in (60, 62, 67, 68, 70, 74, 75) for part in (held(pitch, 0.22), rest(0.08))]
    soundfile.write(recording := scratch / "sung.wav", take(*sung, before=0.2), RATE)
    sent = events("live", "bpm=200 C4 D4 E4 F4 G4 A4 B4 C5", "--input", recording, "--fast")
    with fake_devices(scratch):
        sent += events("live", "bpm=200 C4", "--along", "--attempts", 2, "--time-limit", 0.1)
    for event in sent:
        yield from keys(event["event"], event, closed=["provenance"])
        if event["event"] == "phase":
            yield f"phase: may be {event['phase']}"


def tables(scratch):
    command("batch", SAMPLES / "batch_v1/manifest.csv", "--out", scratch / "batch", "--pitch-tracks", "--jobs", 1)
    command("export", shutil.copytree(KIOSK_FOLDER / "data", scratch / "data"), "--out", scratch / "export")
    recording = SAMPLES / "transcribe_v1/take.flac"
    command("transcribe", recording, "--out", scratch / "transcribe", "--confidence", "--pitch-track", "--jobs", 1)
    for folder in ("batch", "export", "transcribe"):
        for path in (scratch / folder).rglob("*"):
            name = path.relative_to(scratch).as_posix()
            if path.is_file() and "/." not in name:
                yield f"{name}: is written"
                if path.suffix == ".csv":
                    yield from (
                        f"{name}: has {column}" for column in next(csv.reader(path.read_text("utf-8").splitlines()))
                    )

    # The dictionary is the only output that lists every flag, each as "name: meaning".
    [flags] = (row for row in table(scratch / "batch/dictionary.csv") if row["column"] == "flags")
    yield from (f"flags: may be {flag}" for flag in re.findall(r"\. ([a-z_]+): ", flags["meaning"]))


def built_in(_scratch):
    """A melody's notes and a profile's settings are what its name means. The calibration may be refitted."""
    for name in MELODIES.split():
        yield f"melody {name}: is {np.round(sungrecall.melody(name), 4).tolist()}"
    for name in PROFILES.split():
        settings = sungrecall.load_profile(name).model_dump(exclude={"calibration", "format_version"})
        yield from (f"profile {name}: {setting} is {value!r}" for setting, value in settings.items())
    for name in STUDIES.split():
        yield f"study {name}: is titled {tomllib.loads(command('kiosk', name, '--show'))['title']}"
    for key, text in tomllib.loads(command("kiosk", "--texts"))["texts"].items():
        yield f"texts: has {key}"
        yield from (f"texts: {key} fills in {blank}" for blank in re.findall(r"\{\w+\}", text))
