"""Reports as a reader has them: on a desktop and a phone, in the dark, on paper, and from the index."""

import shutil
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

import sungrecall
from sungrecall.cli.main import app
from sungrecall.report.page import report_html
from tests.scoring.melodies import line

CROWDING = (Path(__file__).parent / "crowding.js").read_text(encoding="utf-8")
PICKUP = Path(__file__).parent / "cases/pickup_and_triplets.abc"
DESKTOP, PHONE, A4 = (1154, "screen"), (390, "screen"), (718, "print")


def long_take():
    """Over 33 s of quick notes after a long silence, with a fault in every third."""
    random = np.random.default_rng(3)
    target = line(60 + np.cumsum(random.integers(-2, 3, 110)) % 14, random.choice([0.15, 0.3, 0.5], 110))
    recall = target + np.array([40, 40, 0])
    recall[4::3, 2] += random.choice([-1, 1, 3], len(recall[4::3]))
    return sungrecall.score(target, np.delete(recall, [30, 31, 32, 108], axis=0))


def show(page, width, media):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)


def contrast(page, selector):
    """Between the lightest and the darkest pixel, from 0 to 1."""
    image = pytest.importorskip("matplotlib.image").imread(BytesIO(page.locator(selector).first.screenshot()))
    return np.ptp(image[..., :3].mean(axis=2))


def test_a_long_take_can_be_read_everywhere(tmp_path, opened):
    result = long_take()
    (tmp_path / "long.html").write_text(report_html(result), encoding="utf-8")
    page = opened(tmp_path / "long.html")
    for medium in (A4, PHONE, DESKTOP):
        show(page, *medium)
        assert page.evaluate(CROWDING) == []
        assert page.locator(".roll:visible .sung").count() == len(result.notes)
        assert page.locator(".sheet:visible .note[id*='target-']").count() == 110
        faults = page.locator(".roll:visible .fault").count()
        assert faults == page.locator(".roll:visible .mark:not(.is-hit)").count() > 35
        assert page.locator(".roll:visible .number").count() > 110 / 2  # crowded ones are left out
        roll, first = (page.locator(f".roll:visible {part}").first.bounding_box() for part in ("> svg", ".sung"))
        assert first["x"] - roll["x"] < 80

    figures = page.locator("#figures")
    page.get_by_role("button", name="Notes as heard").focus()
    for key, expected in (("Tab", "note 1,"), ("ArrowRight", "note 2,"), ("n", "note 5,"), ("End", "note 110,")):
        page.keyboard.press(key)
        assert expected in figures.inner_text()
    page.get_by_role("button", name="Previous fault").click()
    assert "note 109," in figures.inner_text() and "missed" in figures.inner_text()

    phone = page.context.browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    phone.goto(page.url)
    phone.locator(".roll:visible .item[data-number='50'] .sung").tap()
    assert "note 50," in phone.locator("#figures").inner_text() and "cents" in phone.locator("#figures").inner_text()
    assert 0 < phone.locator("#figures").bounding_box()["y"] < 750
    phone.get_by_role("button", name="Next fault").tap()
    assert 0 < phone.locator(".roll:visible .chosen.fault").bounding_box()["y"] < 700

    (tmp_path / "short.html").write_text(report_html(sungrecall.score(PICKUP, sungrecall.melody(PICKUP))), "utf-8")
    opened(tmp_path / "short.html")
    for medium in (A4, PHONE, DESKTOP):
        show(page, *medium)
        assert page.evaluate(CROWDING) == []
    devtools = page.context.new_cdp_session(page)
    for scheme, forced in (("dark", False), ("light", True), ("dark", True)):
        page.emulate_media(color_scheme=scheme)
        devtools.send("Emulation.setAutoDarkModeOverride", {"enabled": forced})
        assert min(contrast(page, part) for part in (".dial text", "#sheet .clef")) > 0.6


def test_a_study_can_be_walked_through_as_files(tmp_path, chromium_page):
    for name, notes in (("ann", "C4 D4 E4"), ("bo", "C4 D4 F4"), ("cy", ""), ("di", "C4 D4")):
        (tmp_path / name).mkdir()
        if notes:
            np.savetxt(tmp_path / name / "take.csv", sungrecall.melody(notes), delimiter=",")
    (tmp_path / "cy/take.csv").write_text("not,notes\nat,all\n")
    shutil.copy(PICKUP, tmp_path)
    rows = f"{PICKUP.name},ann/take.csv\n" + "".join(
        f"C4 D4:1/2 E4,{name}/take.csv\n" for name in ("bo", "cy", "di", "di")
    )
    (tmp_path / "study.csv").write_text(f"target,recall\n{rows}")
    arguments = ["batch", str(tmp_path / "study.csv"), "--out", str(tmp_path / "out"), "--reports", "--jobs", "1"]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert "4 already done" in CliRunner().invoke(app, arguments).output
    assert not list((tmp_path / "out").rglob("*.part"))

    page = chromium_page
    page.goto((tmp_path / "out/index.html").as_uri())
    page.get_by_role("button", name="Row").dblclick()
    page.get_by_role("searchbox").fill("1/2")
    listed = page.locator("tbody tr:visible td:first-child")
    assert listed.all_inner_texts() == ["5", "4", "3", "2"]
    page.get_by_role("link", name="bo/take.csv").click()
    page.wait_for_selector("nav")
    page.go_back()
    assert (listed.all_inner_texts(), page.get_by_role("searchbox").input_value()) == (["5", "4", "3", "2"], "1/2")

    page.get_by_role("link", name="bo/take.csv").click()
    headings = []
    for link in ("Previous take", "Previous take", "Next take", "Next take"):
        left = page.url.partition("#")[0]
        page.get_by_role("link", name=link).click()
        page.wait_for_url(lambda url, left=left: "/reports/" in url and left not in url)
        headings.append(page.locator("h1").inner_text())
    assert headings == [
        "di/take.csv against C4 D4:1/2 E4 (row 4)",  # the row that failed has no report
        "di/take.csv against C4 D4:1/2 E4 (row 5)",
        "di/take.csv against C4 D4:1/2 E4 (row 4)",
        "bo/take.csv against C4 D4:1/2 E4",
    ]
    page.get_by_role("link", name="Next take").click()  # the filter hides the only one that is left
    expect(listed).to_have_text(["5", "4", "3", "2"])

    page.get_by_role("searchbox").fill("")
    page.get_by_role("link", name="ann/take.csv").click()
    expect(page.locator("#sheet .keyAccid")).to_have_count(6)
    page.get_by_role("link", name="All takes").click()
    expect(listed).to_have_text(["5", "4", "3", "2", "1"])


def test_the_index_prints_every_column_on_the_page(tmp_path, chromium_page):
    np.savetxt(tmp_path / "take.csv", sungrecall.melody("C4 D4"), delimiter=",")
    own = [f"question_number_{number}" for number in range(30)]
    (tmp_path / "study.csv").write_text(f"target,recall,{','.join(own)}\nC4 D4,take.csv,{','.join(own)}\n")
    arguments = ["batch", str(tmp_path / "study.csv"), "--out", str(tmp_path / "out"), "--reports", "--jobs", "1"]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    chromium_page.set_viewport_size({"width": 700, "height": 900})
    chromium_page.emulate_media(media="print")
    chromium_page.goto((tmp_path / "out/index.html").as_uri())
    assert chromium_page.evaluate("document.documentElement.scrollWidth") <= 700
    assert own[-1] in chromium_page.locator("tbody tr").evaluate("row => getComputedStyle(row, '::after').content")


def test_lyrics_of_any_script_keep_apart(tmp_path, chromium_page):
    words = "WOMM mmmm ШИШ шиш Through ΩΜΩ ωμω Æðæ illi tttt 月亮 あめ straight WWW Übermut a"
    (tmp_path / "song.abc").write_text(f"X:1\nL:1/16\nK:C\nCDEF GABc cBAG FEDC|\nw: {words}\n", encoding="utf-8")
    chromium_page.set_content(
        report_html(sungrecall.score(tmp_path / "song.abc", sungrecall.melody(tmp_path / "song.abc")))
    )
    for width in (390, 1200):
        chromium_page.set_viewport_size({"width": width, "height": 900})
        boxes = chromium_page.locator(".lyric text:visible").evaluate_all("""texts => texts.map((text) => {
            const letters = text.querySelector("tspan tspan").firstChild, range = new Range();
            range.setStart(letters, 0);
            range.setEnd(letters, letters.data.trimEnd().length);
            return range.getBoundingClientRect().toJSON();
        })""")
        assert len(boxes) == 16
        assert all(one["right"] <= other["left"] or one["bottom"] < other["top"] for one, other in pairwise(boxes))


def test_a_report_s_title_has_the_folder_and_all_of_a_typed_target(tmp_path, monkeypatch):
    (tmp_path / "ann").mkdir()
    monkeypatch.chdir(tmp_path / "ann")
    np.savetxt("take.csv", sungrecall.melody("C4 D4 E4"), delimiter=",")
    CliRunner().invoke(app, ["score", "C4 D4:1/2 E4", "take.csv", "--report", "take.html"], catch_exceptions=False)
    assert "<h1>ann/take.csv against C4 D4:1/2 E4</h1>" in Path("take.html").read_text(encoding="utf-8")
