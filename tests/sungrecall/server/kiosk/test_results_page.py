import json
import zipfile

from playwright.sync_api import expect

import sungrecall
from sungrecall.study.export.folder import export_folder
from tests.sungrecall.server.harness import Participant, voice
from tests.sungrecall.server.kiosk.driving import press, sign_in

TUNES = ["bpm=200 C4 E4 G4 E4", "bpm=200 G4 E4 D4 C4"]


def test_the_experimenter_sees_the_studys_results_and_one_persons_progress(page, lab, tmp_path):
    kiosk = lab(f'attempts = 2\n[[blocks]]\ntype = "recall"\nmelodies = {json.dumps(TUNES)}')
    assert Participant(kiosk.port).request("POST", "experimenter/analysis").status_code == 401
    sign_in(page, kiosk.port)
    page.get_by_role("link", name="Results").click()
    expect(page.get_by_text("There are no takes yet.")).to_be_visible()

    for number, notes_sung in enumerate(["2433", "3234", "4323", "2234", "3423"]):
        person = kiosk.arrive(f"p{number}")
        for take, count in enumerate(notes_sung):
            kiosk.perform(person, voice(" ".join(TUNES[take // 2].split()[: 1 + int(count)])))
    press(page, "Analyse")
    results = page.frame_locator("iframe")
    expect(results.get_by_role("heading", name="Learning over attempts")).to_be_visible()
    with page.expect_download() as figure:
        results.locator("#abilities").get_by_role("link", name="Save as SVG").click()
    assert figure.value.path().read_text().startswith("<svg")
    with page.expect_download() as files:
        press(page, "Download")
    export_folder(kiosk.folder, tmp_path / "export", audio=False)
    assert (
        json.loads(zipfile.ZipFile(files.value.path()).read("model.json"))
        == sungrecall.analyse(tmp_path / "export").model
    )

    page.get_by_label("Measure").fill("opti")
    press(page, "Analyse")
    expect(page.get_by_text("trials.csv has no column 'opti'. Did you mean opti3?", exact=True)).to_be_visible()

    page.get_by_role("link", name="Participants").click()
    page.get_by_role("row", name="p0").get_by_role("link", name="Over time").click()
    expect(results.locator("#progress-1")).to_contain_text("0.50 → 1.00")
    expect(results.locator("body")).not_to_contain_text("p1")
