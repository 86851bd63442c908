"""What other programs hand over, and the recipes in docs/reference/recipes.md."""

import base64
import csv
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest
import soundfile

import sungrecall
from sungrecall import InputError
from tests.folders import PROJECT
from tests.released.user import command, errors_of
from tests.studies import table
from tests.sungrecall.analysis.trials import crossed
from tests.sungrecall.formats.recordings.encoding import encode
from tests.sungrecall.server.harness import RATE, voice

TUNE = "C4 D4 E4 F4 G4"
NOTES = sungrecall.melody(TUNE)
ON_THE_PATH = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def recipe(heading, language):
    section = (PROJECT / "docs/reference/recipes.md").read_text(encoding="utf-8").split(f"\n## {heading}\n")[1]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]


@pytest.fixture(scope="module")
def webm(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("webm") / "take.webm", voice(TUNE), RATE, "webm", "libopus")


@pytest.mark.parametrize(
    "form",
    [
        lambda frame: frame,
        lambda frame: frame.assign(duration=frame.offset - frame.onset, singer="Ada").drop(columns="offset"),
        lambda frame: pandas.DataFrame(
            {"Hz": 440 * 2 ** ((frame.pitch - 69) / 12), "end": frame.offset, "start": frame.onset}
        ),
        lambda frame: frame.reindex([0, 1, 9, 2, 3, 4]).convert_dtypes(),
        lambda frame: frame.to_dict("records"),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_records(index=False),
        lambda frame: pandas.DataFrame(NOTES),
        lambda frame: [*NOTES.tolist(), [2.5, 3, None]],
    ],
)
def test_a_table_is_read_by_its_names_wherever_notes_are_taken(form):
    notes = form(pandas.DataFrame({"pitch": NOTES[:, 2], "onset": NOTES[:, 0], "offset": NOTES[:, 1]}))
    assert sungrecall.melody(notes) == pytest.approx(NOTES)
    assert sungrecall.transpose(notes, 0) == pytest.approx(NOTES)
    assert sungrecall.score(TUNE, notes).correctness == sungrecall.match_notes(NOTES, notes).offset_f == 1


def test_a_table_of_frames_is_a_pitch_track_and_unknown_names_are_refused():
    time = np.arange(0, 2.5, 0.01)
    frames = pandas.DataFrame({"f0": 440 * 2 ** ((NOTES[(2 * time).astype(int), 2] - 69) / 12), "time": time})
    assert sungrecall.score(TUNE, frames).correct_notes == 5
    with pytest.raises(InputError, match="with the columns a, b, c, has no onset column"):
        sungrecall.score(TUNE, pandas.DataFrame(NOTES, columns=list("abc")))


def test_a_recording_in_any_wrapping_gives_its_files_result(webm):
    content, expected = webm.read_bytes(), sungrecall.score(TUNE, webm).to_dict()
    text = base64.b64encode(content).decode()
    for recall in (content, io.BytesIO(content), text, f"data:audio/webm;codecs=opus;base64,{text}"):
        assert sungrecall.score(TUNE, recall).to_dict() == expected
    assert len(sungrecall.transcribe(text)) == expected["correct_notes"] == 5
    with pytest.raises(InputError, match=r"^The recall is not audio in a known format"):
        sungrecall.score(TUNE, bytes(range(256)))


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_the_jspsych_recipe(chromium_page, webm, tmp_path, monkeypatch, kind):
    plugins = {
        name: re.sub(r"(?=[A-Z])", "-", name).lower()[9:]
        for name in re.findall(r"jsPsych[A-Z]\w+", recipe("jsPsych", "js"))
    }
    timeline = chromium_page.evaluate(
        f"(({{{', '.join(plugins)}}}) => {{{recipe('jsPsych', 'js')}; return timeline}})", plugins
    )
    response = base64.b64encode(webm.read_bytes()).decode()
    trials = [
        {"trial_type": trial["type"], "stimulus": trial.get("stimulus"), "participant": "p01", **trial.get("data", {})}
        | {"response": response if trial["type"] == "html-audio-response" else None}
        for trial in timeline
    ]
    monkeypatch.chdir(tmp_path)
    with Path("data.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(trials[-1]), quoting=csv.QUOTE_ALL)
        writer.writeheader()
        writer.writerows(trials)
    Path("data.json").write_text(json.dumps(trials))
    command(*shlex.split(recipe("jsPsych", "sh").replace(".csv", f".{kind}"))[1:], "--jobs", 1, "--reports")
    [row] = table(Path("results/trials.csv"))
    assert (row["participant"], row["correct_notes"], row["recall_file"]) == ("p01", "5", f"data.{kind}, trial 3")
    assert "data:audio/mpeg" in next(Path("results/reports").iterdir()).read_text(encoding="utf-8")


def test_a_jspsych_trial_with_no_recording_fails_alone(webm, tmp_path):
    responses = [base64.b64encode(webm.read_bytes()).decode(), None]
    trials = [{"trial_type": "html-audio-response", "response": response} for response in responses]
    (tmp_path / "jatos.txt").write_text(f"{json.dumps(trials)}\n{json.dumps(trials[:1])}")
    batch = ["batch", tmp_path / "jatos.txt", "--out", tmp_path / "out", "--jobs", 1]
    assert "Give --target" in errors_of(*batch, status=2)
    assert "Row 2: Trial 2 of" in errors_of(*batch, "--target", TUNE, status=1)
    assert [row["correct_notes"] for row in table(tmp_path / "out/trials.csv")] == ["5", "", "5"]


def test_the_r_recipe(webm, tmp_path):
    if not shutil.which("Rscript"):
        pytest.skip("needs Rscript on the PATH")
    takes = (
        f'takes <- data.frame(participant = c("NA", "Zoe"), target = c("{TUNE}", "lick"), recall = "{webm.as_posix()}")'
    )
    check = 'stopifnot(scores$participant == c("NA", "Zoe"), scores$correct_notes[1] == 5, scores$correctness[2] < 0.5)'
    (tmp_path / "recipe.R").write_text("\n".join([takes, recipe("R", "r"), check]))
    subprocess.run(["Rscript", "recipe.R"], cwd=tmp_path, env=ON_THE_PATH, check=True)


def test_the_psynet_recipe(webm, tmp_path):
    names = {"AudioRecordTrial": type("AudioRecordTrial", (), {}), "StaticTrial": type("StaticTrial", (), {})}
    exec(re.sub(r"(?m)^from psynet.*$", "", recipe("PsyNet", "python")), names)
    trial = names["SingBack"]()
    trial.definition = {"melody": TUNE}
    analysis = json.loads(json.dumps(trial.analyze_recording(str(webm), str(tmp_path / "plot.png"))))
    assert (analysis["failed"], analysis["correct_notes"]) == (False, 5)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    soundfile.write(dead := tmp_path / "dead.wav", np.zeros(RATE), RATE)
    assert trial.analyze_recording(str(dead), str(tmp_path / "plot.png"))["failed"]


def test_the_psychopy_recipe_needs_only_the_standard_library_and_changes_clocks(tmp_path):
    soundfile.write(tmp_path / "take.wav", voice(TUNE), RATE)
    use = f"""
def lab_clock():
    return time.perf_counter() + 1000
began, events = lab_clock(), []
for event in sing_back("{TUNE}", lab_clock, "--input", "take.wav", "--fast"):
    events += [event] if event else []
    time.sleep(0.01)
assert events[-1]["correct_notes"] == 5
assert all(began < event["clock"] < lab_clock() for event in events[:-1])
"""
    (tmp_path / "recipe.py").write_text(recipe("PsychoPy", "python") + use)
    subprocess.run([sys.executable, "-I", "-S", "recipe.py"], cwd=tmp_path, env=ON_THE_PATH, check=True)


def test_ids_that_look_like_formulas_stay_apart_from_batch_to_analysis(tmp_path):
    names = ["=1+1", "'=1+1", "''=1+1", "NA", "-", "@a"]
    with (tmp_path / "m.csv").open("w", newline="") as file:
        (writer := csv.writer(file)).writerow(["participant", "target", "recall"])
        for number, row in enumerate(crossed(people=6, melodies=4)):
            sung = sungrecall.transpose(NOTES, row["length"])
            sung[1:3, 2] += [0.6 + row["correctness"], 0.1]
            np.savetxt(tmp_path / f"{number}.csv", sung, delimiter=",")
            target = " ".join(str(pitch + row["length"]) for pitch in NOTES[:, 2])
            writer.writerow([names[int(row["participant"][1:])], target, f"{number}.csv"])
    command("batch", tmp_path / "m.csv", "--out", tmp_path / "out", "--jobs", 1)
    assert [row["participant"] for row in sungrecall.analyse(tmp_path / "out").abilities] == sorted(names)
