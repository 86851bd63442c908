"""Small studies for the tests of `batch`, and ways to run it and read what it writes."""

import csv
import json

import numpy as np
import soundfile
from typer.testing import CliRunner

import sungrecall
from realtime.synth.singer import sing
from sungrecall.cli.main import app
from sungrecall.trial.fields import FIELDS


def sung(melody="five-note", shift=0.0):
    return sungrecall.melody(melody) * [1.5, 1.5, 1] + [0.4, 0.4, shift]


def record(path, melody="five-note", shift=0.0):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, sing(sung(melody, shift)), 16_000)


def write_down(path, melody="five-note", shift=0.0):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, sung(melody, shift), delimiter=",", header="onset,offset,pitch", comments="")


def batch(*arguments):
    """The exit status and standard error. A user's mistake raises InputError."""
    outcome = CliRunner().invoke(app, ["batch", *map(str, arguments)], catch_exceptions=False)
    return outcome.exit_code, outcome.stderr


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def tables(out):
    return {path.name: path.read_bytes() for path in out.glob("*.csv")}


def assert_row_is(row, result):
    assert row["error"] == ""
    assert {name: json.loads(row[name] or "null") for name in FIELDS} == result.scores
    assert row["flags"] == ";".join(result.flags)
    assert row["missed"] == ";".join(map(str, result.missed))
    assert json.loads(row["provenance"]) == result.provenance
