"""A melody, a singer, and ways to run a take."""

import json
import subprocess
import sys

import numpy as np
import soundfile

from realtime.synth.singer import sing
from sungrecall.formats.targets import read_target
from sungrecall.live.events import ignore
from sungrecall.live.run import run_take
from sungrecall.trial.declare import declare
from sungrecall.trial.profiles import load_profile
from sungrecall.trial.settings import PLAYED

MELODY = "bpm=150 C4 E4 D4 G4"
TARGET = read_target(MELODY)
PROFILE = load_profile("standard")
COMMAND = [sys.executable, "-c", "from sungrecall.cli.main import main; main()"]


def voice(notes=TARGET, rate=16000):
    return sing(notes + np.array([0.3, 0.3, 0]), rate=rate)


def written(path, samples, rate=16000):
    soundfile.write(path, samples, rate)
    return path


def take(source, *, target=TARGET, save=None, stop=None, when=None, shown=ignore, **settings):
    """The result, and the events as JSON. `when` maps a test of an event to what is done the first time it is true."""
    events, pending = [], dict(when or {})

    def on_event(typed):
        shown(typed)
        events.append(event := typed.to_dict())
        for test in [test for test in pending if test(event)]:
            pending.pop(test)()

    settings = {"hearings": int("timbre" in settings) if source.plays_sound else None, "silence": 0.6} | settings
    trial = declare(target, settings, PLAYED, source.recording)
    return run_take(trial, source, stop_flag=lambda: None, save=save, on_event=on_event, stop=stop), events


def singing_time(event):
    return event.get("phase") == "sing"


def note(index, *, final=False):
    return lambda event: event["event"] == "note" and event["index"] == index and event["final"] >= final


def verdicts(result):
    return [each["verdict"] for each in result.notes]


def run(*arguments):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120)


def lines(text):
    return [json.loads(line) for line in text.splitlines()]
