"""`sungrecall review` on imported takes: the list, checking by keyboard, and human raters."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from sungrecall.server.app import listen
from sungrecall.server.experimenter.passcode import settle_passcode
from sungrecall.server.host.server import beside
from sungrecall.server.review import review_server
from sungrecall.study.running import open_for_review
from sungrecall.study.store.folder import claim_folder, open_folder
from tests.sessions import command
from tests.studies import table
from tests.sungrecall.server.harness import PASSCODE, RATE, Client, Experimenter, voice
from tests.sungrecall.server.kiosk.driving import button, press, see, sign_in

TUNE = "bpm=240 C4 E4 G4 C5"
KEEP_WHAT_IS_PLAYED = """const { play } = Audio.prototype;
Audio.prototype.play = function () { window.heard = this; return play.call(this); };"""
SUNG = [TUNE, "bpm=240 C4 E4 A4 C5", "bpm=240 C4 C4 C4 C4"]


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("imported"), ["participant,condition,target,recall,age,doubt"]
    for number in range(6):
        soundfile.write(folder / f"{number}.wav", voice(SUNG[number % 3], number), RATE)
        person = ["child2", "child10"][number // 3]
        lines.append(f"{person},hidden,{TUNE},{number}.wav,{12 - number},{'<b>It may be talk' * (number == 4)}")
    (folder / "m.csv").write_text("\n".join(lines))
    command("import", folder / "m.csv", "--data", folder / "data", "--jobs", 1)
    return folder / "data"


@pytest.fixture
def port(imported, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with claim_folder(shutil.copytree(imported, tmp_path / "data")) as folder, listen(0) as listener:
        settle_passcode(folder, PASSCODE)
        port = listener.getsockname()[1]
        with beside(review_server(open_for_review(folder), port, None), listener):
            yield port


def test_the_list_is_sorted_and_filtered_by_any_column(port):
    experimenter = Experimenter(port)

    def numbers(query):
        return experimenter.call("GET", f"takes?{query}")["numbers"]

    assert numbers("sort=label") == [1, 2, 3, 4, 5, 6] and numbers("sort=own:age") == [6, 5, 4, 3, 2, 1]
    assert [number % 3 for number in numbers("sort=-correctness")] == [1, 1, 2, 2, 0, 0]
    assert numbers("has.correctness=<0,3&has.label=D1") == [6] and numbers("has.label==child1") == []
    assert numbers("has.marks=doubtful cut") == [5] and 5 in numbers("flagged=true")
    for column in (
        "condition",
        "session",
        "block",
        "trial",
        "attempt",
        "melody",
        "overall",
        "remarks",
        "started",
        "checked",
    ):
        assert len(numbers(f"sort={column}&has.{column}=")) == 6
    assert experimenter.request("GET", "takes?sort=1;--").status_code == 422


def test_takes_are_checked_in_the_lists_order_by_keyboard(page, port):
    page.add_init_script(KEEP_WHAT_IS_PLAYED)
    sign_in(page, port)
    page.get_by_role("link", name="Takes", exact=True).click()
    page.get_by_label("Filter by ID").fill("child10")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(3)
    press(page, "Start checking")
    see(page, "Take 6")
    page.keyboard.press("x")
    page.keyboard.type("a cough")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Excluded: a cough")).to_be_visible()
    page.keyboard.press("n")
    expect(page.get_by_text("Doubtful cut: <b>It may be talk")).to_be_visible()
    page.keyboard.press("l")
    page.wait_for_function("() => window.heard?.currentTime > 0.5")
    page.wait_for_function("() => heard.currentTime < 0.4 && !heard.paused")
    assert page.evaluate("heard.played.end(0)") < 0.9
    for name in ("ArrowRight", "ArrowRight", "ArrowDown", "ArrowDown", "c"):
        page.keyboard.press(name)
    page.keyboard.type("=put right")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Comment: =put right")).to_be_visible()
    page.keyboard.press("a")
    see(page, "Take 4")
    command("export", "data", "--out", "out")
    fifth, sixth = table(Path("out/trials.csv"))[4:]
    assert [fifth[name] for name in ("checked", "comment", "correct_notes")] == ["true", "'=put right", "4"]
    assert sixth["exclusion_reason"] == "a cough"


def test_raters_rate_blind_and_the_study_page_gives_their_agreement(page, port):
    experimenter = Experimenter(port)
    sign_in(page, port)
    page.get_by_role("link", name="Raters").click()
    page.get_by_label("Highest rating").fill("5")
    press(page, "Draw the sample")
    see(page, "The sample has 6 takes")
    page.get_by_label("A rater’s name").fill("R1")
    page.keyboard.press("Enter")
    link, told = page.locator("dialog input").input_value(), []
    page.on("response", lambda reply: "/rater/" in reply.url and told.append(reply.url))
    page.goto(link)
    expect(button(page, "4")).to_be_disabled()
    page.keyboard.press("m")
    expect(button(page, "4")).to_be_enabled()
    page.keyboard.press("4")
    expect(page.get_by_text("Take 2 of 6")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Take 2 of 6")).to_be_visible()

    first = Client(port, link.partition("#")[2])
    second = Client(port, experimenter.call("POST", "rating/raters", {"name": "R2"})["token"])
    listed = first.request("GET", "rater/takes")
    assert not any(word in listed.text + "".join(told) for word in ("child", "hidden", "correct"))
    assert (
        first.request("GET", "experimenter/takes").status_code
        == Client(port, "x").request("GET", "rater/takes").status_code
        == 401
    )
    with open_folder(Path("data")).reading() as db:
        codes = dict(db.execute("SELECT take, code FROM rating_sample").fetchall())
    for take, code in codes.items():
        first.call("PUT", f"rater/takes/{code}", {"rating": [2, 5, 4][take % 3]})
        second.call("PUT", f"rater/takes/{code}", {"rating": [1, 4, 3][take % 3]})
    assert first.request("PUT", f"rater/takes/{code}", {"rating": 6}).status_code == 422
    assert experimenter.request("PUT", "rating", {"scale": {"highest": 9}, "size": 6}).status_code == 422

    command("export", "data", "--out", "out")
    command("analyse", "out", "--out", "results")
    found = json.loads(Path("results/model.json").read_text())["raters"]
    of_takes = np.var([1, 4, 3] * 2, ddof=1)
    assert found["among_raters"]["ICC(2,1)"]["estimate"] == pytest.approx(of_takes / (of_takes + 0.5))
    assert found["among_raters"]["ICC(3,1)"]["estimate"] == 1 and found["with_score"]["ICC(3,1)"]["estimate"] > 0.8
    assert (
        "Shrout, P. E." in Path("results/study.html").read_text("utf-8") and Path("results/figures/raters.svg").exists()
    )
