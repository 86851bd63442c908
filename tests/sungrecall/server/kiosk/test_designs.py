"""Short copies of the shipped designs, in Chromium and on the virtual microphone, with a kill in each kind of step."""

import json
import tomllib

import numpy as np
import pytest
import soundfile
import tomli_w
from playwright.sync_api import expect

from realtime.sound import Sound
from sungrecall.study.export.folder import export_folder
from sungrecall.study.file.plan import find_study
from sungrecall.study.store.folder import open_folder
from tests.speaker import overhearing, silences, stretches, stretches_in
from tests.studies import table
from tests.sungrecall.server.kiosk.driving import arrive, give_id, press, see
from tests.sungrecall.study.blocks.test_discrimination import cents_between


class ShortCopy:
    """A shipped study with only the blocks that are named, each changed as it says."""

    def __init__(self, page, command, tmp_path, name, blocks, **changes):
        study = tomllib.loads(find_study(name).read_text("utf-8"))
        named = {block.get("name", block["type"]): block for block in study["blocks"]}
        study |= changes | {"silence": 0.4, "blocks": [named[name] | change for name, change in blocks.items()]}
        self.page, self.command, self.tmp_path, self.path = page, command, tmp_path, tmp_path / "short.toml"
        self.path.write_text(tomli_w.dumps(study), "utf-8")
        self.server, self.port = command(self.path)

    def kill(self):
        self.server.kill()
        self.server.wait()
        self.server, _ = self.command(self.path, port=self.port)

    def exported(self, name, *columns):
        export_folder(open_folder(self.tmp_path / "data"), self.tmp_path / "out")
        return [[row[column] for column in columns] for row in table(self.tmp_path / f"out/{name}.csv")]


@pytest.fixture
def short_copy(page, command, tmp_path, microphone):
    return lambda *what, **changes: ShortCopy(page, command, tmp_path, *what, **changes)


@pytest.fixture
def perform(page, sing):
    def perform(button, *sung):
        press(page, button)
        see(page, "Sing now")
        sing(*sung).wait()

    return perform


@pytest.mark.long
def test_the_singing_accuracy_battery(page, short_copy, perform, microphone, tmp_path):
    song = [{"melody": "bpm=150 C4 E4 G4", "title": "The lantern", "lyrics": "Light the lamp"}]
    blocks = {
        "consent": {},
        "pitches": {"melodies": ["D4"]},
        "melodies": {"melodies": ["bpm=200 C4 E4 D4 G4"]},
        "slow": {"melodies": song, "metronome": 150},
        "discrimination": {"trials": 3, "seconds": 0.3, "gap": 0.25},
    }
    study = short_copy("accuracy", blocks)
    arrive(page, study.port, "p")
    press(page, "I agree")
    perform("Play", "D3")
    press(page, "Play")
    see(page, "Listen")
    study.kill()
    perform("Try again", "bpm=200 C4 E4 D4 G4", 5)

    see(page, "The lantern")
    press(page, "Start")
    see(page, "Get ready")
    expect(page.get_by_text("Light the lamp")).to_be_visible()
    study.kill()
    perform("Try again", "bpm=150 C4 E4 A4", -3)

    see(page, "Higher or lower?")
    press(page, "Start")
    see(page, "Listen")
    page.wait_for_timeout(300)
    study.kill()
    see(page, "Higher or lower?")
    with overhearing(microphone, tmp_path / "pair.wav"):
        press(page, "Start")
        see(page, "Was the second tone")
        page.wait_for_timeout(2000)  # the question is asked as the second tone is due, and not after it
    samples, rate = soundfile.read(tmp_path / "pair.wav", always_2d=True)
    cents = cents_between(Sound(samples[:, 0], rate))
    assert abs(cents) == pytest.approx(200, abs=1)
    assert silences(stretches(samples, rate)) == pytest.approx([0.25], abs=0.02)
    press(page, "Higher" if cents > 0 else "Lower")
    for _ in range(2):
        see(page, "Listen")
        press(page, "Higher")
    see(page, "Thank you!")

    assert study.exported("trials", "block", "status", "correct_notes", "must_match", "hearings", "metronome") == [
        ["pitches", "done", "1", "key", "1", "0"],
        ["melodies", "spoiled", "", "key", "1", "0"],
        ["melodies", "done", "0", "key", "1", "0"],  # a fourth too high
        ["slow", "spoiled", "", "", "0", "150.0"],
        ["slow", "done", "2", "", "0", "150.0"],  # in a key of their own, with the last note wrong
    ]
    pairs = study.exported("discrimination", "trial", "hearings", "cents", "correct")
    assert [pair[:2] for pair in pairs] == [["1", "2"], ["2", "1"], ["3", "1"]]
    assert [pair[2] for pair in pairs] == ["200.0", "200.0", "100.0" if pairs[1][3] == "true" else "400.0"]
    assert pairs[0][3] == "true"


@pytest.mark.long
def test_melody_memory_with_a_filled_delay(page, short_copy, perform, microphone, tmp_path):
    melodies = [{"melody": "bpm=200 C4 E4 F4"}, {"melody": "bpm=200 D4 G4 E4", "distractor": "tones"}]
    blocks = {"list_a": {"melodies": melodies, "order": "fixed"}, "questions": {}}
    study = short_copy("delay", blocks, delay=1.6, gap=0.4)
    arrive(page, study.port, "p")
    with overhearing(microphone, tmp_path / "speaker.wav"):
        perform("Play", "bpm=200 C4 E4 F4")
    assert silences(stretches_in(tmp_path / "speaker.wav")) == pytest.approx([0.4, 1.6], abs=0.02)

    press(page, "Play")
    see(page, "Listen: 2 of 2")
    see(page, "Keep it in mind")
    study.kill()
    perform("Try again", "bpm=200 D4 G4 C4")
    press(page, "4")
    see(page, "still clear")
    study.kill()
    press(page, "5")
    see(page, "thoughts wander")
    press(page, "2")
    see(page, "Thank you!")

    assert study.exported("trials", "trial", "status", "correct_notes", "hearings", "delay", "distractor") == [
        ["1", "done", "3", "2", "1.6", "none"],
        ["2", "spoiled", "", "2", "1.6", "tones"],
        ["2", "done", "2", "2", "1.6", "tones"],
    ]
    assert study.exported("scales", "scale", "sum", "answered") == [["rehearsal", "13", "3"]]  # 4 + 5 + (6 - 2)


def test_an_iterated_singing_chain(page, short_copy, perform, sing):
    seed = [{"name": "one", "melody": "60.3 63.7 61.2"}]
    study = short_copy("chain", {"chain": {"melodies": seed, "note_seconds": 0.3}})
    arrive(page, study.port, "first")
    perform("Play", "48 52.5 49")
    press(page, "Finish")

    give_id(page, "second")
    press(page, "Play")
    see(page, "Sing now")
    sing("G4 C4 G4 C4 G4")
    page.wait_for_timeout(1700)  # three notes have been sung, which would fit the chain
    study.kill()
    perform("Try again", "60 65 60")
    see(page, "Thank you!")

    rows = study.exported("chains", "participant", "generation", "entered", "stimulus", "passed_on")
    assert [row[:3] for row in rows] == [["first", "1", "true"], ["second", "2", "false"], ["second", "2", "true"]]
    assert np.array(json.loads(rows[2][3]))[:, 2] == pytest.approx([60, 64.5, 61], abs=0.15)
    assert np.array(json.loads(rows[2][4]))[:, 2] == pytest.approx([60, 65, 60], abs=0.15)
