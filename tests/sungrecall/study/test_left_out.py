"""Takes with sounds in them that are not singing, from the study file to the export."""

import shutil

import pytest
from typer.testing import CliRunner

import sungrecall
from sungrecall.cli.main import app
from sungrecall.study.export.folder import export_folder
from sungrecall.study.store.folder import open_folder
from tests.folders import RELEASED
from tests.intruders import TUNE, hear_as_a_piano
from tests.studies import assert_row_is, batch, table
from tests.sungrecall.server.harness import PASSCODE, voice

RECALL = f'[[blocks]]\ntype = "recall"\nmelodies = ["{TUNE}"]\n'


@pytest.fixture
def after_a_take(lab, monkeypatch):
    def start(**hearing):
        hear_as_a_piano(monkeypatch, **hearing)
        kiosk = lab(RECALL)
        assert kiosk.perform(kiosk.arrive("p"), voice(TUNE))["done"]
        return kiosk

    return start


@pytest.mark.parametrize(("flags", "listed"), [([], 0), (["unsure_of_singing"], 1), (["second_voice"], 1)])
def test_only_a_doubt_puts_a_take_among_the_flagged(after_a_take, flags, listed):
    assert len(after_a_take(flags=flags).experimenter().takes("flagged=true")) == listed


def test_corrections_keep_what_was_left_out_and_can_give_a_take_its_singer_back(after_a_take, tmp_path):
    kiosk = after_a_take(notes=4, flags=["unsure_of_singing"])
    experimenter = kiosk.experimenter()
    heard = experimenter.call("GET", "takes/1")
    [piano] = heard["left_out"]
    assert (heard["status"], heard["result"]["accuracy"]) == ("done", None)
    assert heard["summary"][0].startswith("No singing was found, only an instrument")

    def correct(change, notes):
        take = experimenter.call("POST", "takes/1/corrections", {"change": change, "notes": notes})
        assert take["left_out"] == take["result"]["left_out"] == [piano]
        return take["result"]

    added = correct("add", [[0.3, 0.8, 60]])
    assert added["accuracy"] > 0 and {"no_singing", "unsure_of_singing"} & set(added["flags"]) == {"unsure_of_singing"}
    [still_to_check] = experimenter.takes("flagged=true")
    assert [flag["name"] for flag in still_to_check["former_flags"]] == ["no_singing"]
    export_folder(kiosk.folder, tmp_path / "export")
    [row] = table(tmp_path / "export/trials.csv")
    assert float(row["left_out_seconds"]) == pytest.approx(piano["end"] - piano["start"])
    assert correct("delete", []) == heard["result"]


def test_a_block_may_keep_any_sound_and_its_export_is_scored_alike(lab, monkeypatch, tmp_path):
    hear_as_a_piano(monkeypatch)
    kiosk = lab(f"{RECALL}any_sound = true\n{RECALL}")
    person = kiosk.arrive("p")
    for _ in range(2):
        kiosk.perform(person, voice(TUNE))
    export_folder(kiosk.folder, export := tmp_path / "export")
    played, sung = table(export / "trials.csv")
    assert (played["sung_notes"], sung["sung_notes"]) == ("4", "3")
    for row in (played, sung):
        assert_row_is(row, sungrecall.score(export / row["target_file"], export / row["recall_file"]))
    batch(export / "manifest.csv", "--out", tmp_path / "again", "--jobs", 1)
    assert table(tmp_path / "again/trials.csv")[0]["provenance"] == played["provenance"]

    outline = CliRunner().invoke(app, ["kiosk", str(tmp_path / "study.toml"), "--check"]).output
    assert outline.count("hears: any sound") == 1


def test_a_take_from_before_anything_was_left_out_has_no_figure(tmp_path):
    export_folder(open_folder(shutil.copytree(RELEASED / "folder_v1/data", tmp_path / "data")), tmp_path / "out")
    assert {row["left_out_seconds"] for row in table(tmp_path / "out/trials.csv")} == {""}


def test_the_roll_shades_it_and_a_note_can_be_added_there(after_a_take, chromium_page):
    page, kiosk = chromium_page, after_a_take()
    page.goto(f"http://127.0.0.1:{kiosk.port}/experimenter")
    page.get_by_label("Passcode").fill(PASSCODE)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="p", exact=True).click()
    page.get_by_role("link", name="Take 1").click()
    assert page.locator(".roll .sound").text_content() == "instrument, left out"
    band = page.locator(".roll .left-out").bounding_box()
    page.mouse.dblclick(band["x"] + 5, band["y"] + band["height"] / 2)
    page.locator(".roll .note").nth(3).wait_for()
    assert page.locator(".roll .left-out").count() == 1
