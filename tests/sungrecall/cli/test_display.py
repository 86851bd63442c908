import contextlib
import os
import subprocess

import numpy as np

import sungrecall
from sungrecall.cli.terminal.attempts import progress_lines
from sungrecall.cli.terminal.take_view import TakeJudged, TakeView
from sungrecall.live.events import PitchEstimated
from sungrecall.live.replay import Replay
from tests.sungrecall.live.takes import COMMAND, PROFILE, TARGET, take, voice, written


def text(view, width=80, height=24):
    return ["".join(run for run, _ in line) for line in view.draw(width, height)]


def test_the_voice_is_drawn_on_the_target_in_the_singers_octave(tmp_path):
    notes = TARGET - np.outer([12, 12, 13, 12], [0, 0, 1])
    view = TakeView("tune", TARGET, PROFILE, "recall")

    def shown(event):
        view.update(event)
        assert len(text(view, 20, 8)) <= 8

    result, _ = take(Replay(written(tmp_path / "take.wav", voice(notes)), fast=True), shown=shown)
    rows = {line[:3].strip(): line for line in text(view)}
    assert all("●●●" in rows[name] for name in ("C3", "E3", "C#3", "G3"))
    assert "░░░" in rows["D3"]
    assert "✓C3  ✓E3  ✗C#3 flat  ✓G3" in rows["Not"]
    assert "75%" in rows["Rig"]

    view.update(TakeJudged.of(result))
    *picture, score, _ = text(view)
    assert picture[1:] == list(rows.values())[1:-2]
    assert score.startswith("Correctness 0.86  Overall 0.")  # the flat note earns nearly half


def test_attempts_are_compared_by_correctness():
    twinkle = sungrecall.melody("twinkle")
    recalls = twinkle[:7], np.empty((0, 3)), twinkle, sungrecall.melody("C4 B4 F#4 Eb5 C#4 A4 D5 Bb3 F4 C#5 D4 G#4")
    heading, *rows, closing = progress_lines([sungrecall.score(twinkle, recall) for recall in recalls])[1:]
    assert heading.split()[:4] == ["Attempt", "Correctness", "Change", "Overall"]
    assert rows[0].split()[:2] == ["1", "0.50"] and rows[0].endswith("7 of 14")
    assert rows[1].split()[:3] == ["2", "0.00", "-0.50"] and rows[2].split()[:3] == ["3", "1.00", "+1.00"]
    assert rows[3].endswith("not like the tune")
    assert closing.startswith("From 0.50 to") and closing.endswith("the best was 1.00.")


def test_the_tuner_points_the_way():
    view = TakeView("A3", np.array([[0, 1, 57.0]]), PROFILE, "long_note")
    for frame in range(30):
        view.update(PitchEstimated(heard=frame / 100, time=frame / 100, hz=110 * 2 ** (-30 / 1200)))
    _, _, scale, needle, advice, _ = text(view)
    assert needle.index("▲") < scale.index("┃")
    assert advice.strip() == "-30 cents, go higher"


def test_a_terminal_gets_the_meter_and_the_verdicts_and_a_title_stays_text(tmp_path):
    sung = written(tmp_path / "sung.wav", voice())
    target = tmp_path / "[bold]tune.csv"
    np.savetxt(target, TARGET, delimiter=",", header="onset,offset,pitch", comments="")
    ours, theirs = os.openpty()
    process = subprocess.Popen(
        [*COMMAND, "live", target, "--input", sung], stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    )
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # how Linux ends a terminal
        while more := os.read(ours, 65536):
            shown += more
    os.close(ours)
    assert process.wait() == 0
    assert all(part.encode() in shown for part in ("[bold]tune.csv", "Level", "✓G4", "4 of 4 notes were right"))
    assert shown.count(b"Correctness") == 2  # on the last screen, and in the summary
