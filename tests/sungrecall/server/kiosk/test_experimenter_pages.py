"""The experimenter's pages in the hands of someone who works fast, in two windows, or through a large study."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from realtime.hearing import transcriber
from sungrecall.server.experimenter.overview import shown, shown_verdicts
from sungrecall.study.export.folder import export_folder
from sungrecall.study.store import sessions
from sungrecall.study.store.plans import stored_plans
from tests.folders import RELEASED
from tests.studies import table
from tests.sungrecall.server.harness import voice
from tests.sungrecall.server.kiosk.driving import button, open_take, press, see, sign_in

TUNE = "C4 E4 G4 E4"


def recall(melody=TUNE):
    return f'[[blocks]]\ntype = "recall"\nmelodies = ["{melody}"]\n'


@contextmanager
def slow_saving(page):
    """No correction reaches the server until the block ends. Then it waits for them all to be dealt with."""
    held = []
    page.route("**/corrections", lambda route: held.append(route) if held is not None else route.continue_())
    yield
    while not held:
        page.evaluate("0")
    [first], held = held, None
    first.continue_()
    expect(page.locator(".tiles")).to_have_attribute("aria-busy", "false")
    page.unroute("**/corrections")


def test_each_edit_applies_once_to_the_note_meant_or_is_refused_as_stale(page, lab):
    kiosk = lab(recall())
    kiosk.perform(kiosk.arrive("p"), voice(TUNE))
    experimenter, notes = kiosk.experimenter(), page.locator(".note")
    open_take(page, kiosk.port, 1)

    def newest():
        return experimenter.call("GET", "takes/1")["versions"][-1]

    def pitches():
        return [round(pitch) for _, _, pitch in newest()["notes"]]

    with slow_saving(page):
        notes.nth(0).click()
        page.keyboard.press("ArrowUp")
        notes.nth(1).click()
        for name in ["ArrowUp"] * 4 + ["ArrowRight"]:
            page.keyboard.press(name)
    assert pitches() == [61, 68, 67, 64]
    with slow_saving(page):
        notes.nth(3).click()
        button(page, "Delete").dblclick()
        notes.nth(1).click()
        button(page, "Split").dblclick()
    assert pitches() == [61, 68, 68, 67]
    with slow_saving(page):
        button(page, "Merge with next").dblclick()
    assert pitches() == [61, 68, 67]
    expect(page.get_by_role("alert")).to_have_count(0)
    history = page.locator(".history td:nth-child(2)").all_inner_texts()
    assert [" ".join(line.split()[:5]) for line in (history[0], history[-2])] == [
        "Merged note 2 with the",
        "Moved note 1 from C4",
    ]
    # Notes go by their target notes, and the second had been raised to the third's pitch.
    assert history[1].startswith("Split note 3 at") and history[2].startswith("Deleted note 4, E4")

    in_another_window = {"change": "delete", "notes": newest()["notes"][1:], "based_on": newest()["version"]}
    experimenter.call("POST", "takes/1/corrections", in_another_window)
    with slow_saving(page):
        button(page, "Up").dblclick()
    expect(page.get_by_role("alert")).to_contain_text("changed in another window")
    expect(notes).to_have_count(2)
    assert pitches() == [68, 67]

    with slow_saving(page):  # the take's `version` is 0 again after this, and the next edit must still be accepted
        button(page, "Restore").last.dblclick()
        notes.nth(0).click()
        page.keyboard.press("ArrowDown")
    assert pitches() == [59, 64, 67, 64]
    expect(page.locator(".history tr").nth(2)).to_contain_text("Went back to version 0")


def test_a_held_key_merges_once_and_a_check_keeps_the_focus(page, lab):
    kiosk = lab(recall())
    kiosk.perform(kiosk.arrive("p"), voice(TUNE))
    open_take(page, kiosk.port, 1)
    page.locator(".note").first.click()
    button(page, "Merge with next").focus()
    for _ in range(3):
        page.keyboard.down("Enter")
    assert page.locator(".note").count() == 3
    box = page.get_by_label("Take 1 is checked")
    with page.expect_response("**/checked"):
        box.dblclick(delay=50)
    assert box.is_checked() and box.evaluate("box => box === document.activeElement")


def test_a_long_take_is_followed_played_once_and_read_without_being_signed_out(page, lab):
    melody = "bpm=60 C4 E4 G4 E4 D4 F4 A4 F4 E4 D4 E4 C4"
    kiosk = lab(recall(melody))
    kiosk.perform(kiosk.arrive("p"), voice(melody))
    page.set_viewport_size({"width": 420, "height": 900})
    page.clock.install()
    open_take(page, kiosk.port, 1)
    roll = page.locator(".roll")

    roll.focus()
    for _ in range(12):
        page.keyboard.press("ArrowRight")
    assert roll.evaluate("roll => roll.scrollLeft") > 800
    expect(page.locator(".selected")).to_be_in_viewport(ratio=0.99)
    expect(roll.get_by_text("C4", exact=True)).to_be_in_viewport(ratio=0.99)

    button(page, "▶ Play recording").dblclick()
    page.wait_for_function("() => document.querySelector('.roll').scrollLeft < 100")
    page.wait_for_function("() => document.querySelector('.roll').scrollLeft > 200")
    expect(page.get_by_role("button", pressed=True)).to_have_text("Play recording")
    page.get_by_role("button", pressed=True).click()

    button(page, "Report").dblclick()
    report = page.frame_locator("iframe").locator("h1")
    expect(report).to_be_visible()
    expect(page.locator("dialog")).to_have_count(1)
    expect(page.locator("#message")).to_be_hidden()
    for _ in range(2):
        page.clock.fast_forward("04:00")
        with page.expect_response(lambda response: response.request.method == "PUT" and response.ok):
            report.click()
    page.clock.fast_forward("05:01")
    see(page, "Welcome")


def test_flagged_is_a_work_list_that_only_a_check_shortens(page, lab, monkeypatch, tmp_path):
    monkeypatch.setattr(transcriber, "DOUBTFUL_BELOW", 2)  # every take is doubted
    kiosk = lab(f"attempts = 3\n{recall('C4 E4')}")
    person = kiosk.arrive("p")
    for _ in range(3):
        kiosk.perform(person, voice("C4 E4"))
    experimenter = kiosk.experimenter()
    open_take(page, kiosk.port, 3)
    with slow_saving(page):
        page.locator(".note").first.click()
        page.keyboard.press("Shift+ArrowUp")
    expect(page.locator(".chip", has_text="doubtful_notes")).to_be_visible()
    assert len(experimenter.takes("flagged=true")) == 3

    def check(number):
        with page.expect_response("**/checked"):
            page.get_by_label(f"Take {number} is checked").click()

    check(3)
    page.get_by_role("link", name="Next to check").click()
    see(page, "Take 2")
    page.get_by_role("link", name="Flagged").click()
    see(page, "Flagged takes")
    expect(page.locator("tbody tr")).to_have_count(2)
    for number in (1, 2, 2):
        check(number)
    assert experimenter.call("GET", "participants")["participants"][0]["flagged"] == 1
    page.get_by_role("link", name="Show those checked too").click()
    expect(page.locator("tbody tr")).to_have_count(3)
    export_folder(kiosk.folder, tmp_path / "out", audio=False)
    exported = [(row["checked"], "doubtful_notes" in row["flags"]) for row in table(tmp_path / "out/trials.csv")]
    assert exported == [("true", True), ("false", True), ("true", True)]
    assert experimenter.request("PUT", "takes/9/checked", {"checked": True}).status_code == 404


def test_a_search_puts_the_closest_first_and_back_finds_the_list_as_it_was_left(page, lab):
    kiosk = lab(f"sessions = 2\n{recall('C4 E4')}")
    kiosk.perform(kiosk.arrive("1"), voice("C4 E4"))
    with kiosk.folder.writing() as db:
        study = stored_plans(db)[1].study
        for label in ["P001", *map(str, range(2, 200))]:
            sessions.open_session(db, label, study, 1, [])
    page.set_viewport_size({"width": 1000, "height": 400})
    sign_in(page, kiosk.port)
    expect(page.locator(".tile", has_text="Finished").locator("b")).to_have_text("0")
    page.get_by_label("Find an ID").fill("1")
    labels = page.locator("tbody td:first-child")
    assert labels.all_inner_texts()[:3] == ["1", "P001", "10"]
    expect(page.locator("tbody tr").first).to_contain_text("Session 2 to come")

    press(page, "Next")
    last = labels.last.inner_text()
    labels.last.get_by_role("link").scroll_into_view_if_needed()
    left_at = page.evaluate("scrollY")
    page.evaluate("location.hash = 'take?id=1'")
    see(page, "Take 1")
    assert page.evaluate("scrollY") == 0 < left_at
    page.go_back()
    expect(page.get_by_label("Find an ID")).to_have_value("1")
    assert (labels.last.inner_text(), page.evaluate("scrollY")) == (last, left_at)


@pytest.mark.parametrize(
    ("settings", "finished"), [("", [True, True]), ("sessions = [1, 2]", [False, True])], ids=["open", "two visits"]
)
def test_finished_means_that_no_visit_is_still_expected(lab, settings, finished):
    kiosk = lab(f'[[blocks]]\ntype = "instructions"\ntitle = "Hello"\ntext = "Hello."\n{settings}')
    experimenter = kiosk.experimenter()
    for expected in finished:
        (person := kiosk.arrive("p")).answer(True)
        person.leave()
        assert experimenter.call("GET", "participants")["participants"][0]["finished"] == expected


def test_the_page_is_given_the_digits_that_the_report_shows():
    scores = {"correctness": 0.999, "overall": 0.968, "accuracy": 0.625, "opti3": 0.965, "fitted_onset_f": 0.125}
    scores["provenance"] = {"settings": {"pass_threshold": 0.5}}
    assert list(shown(scores).values()) == [0.99, 0.97, 0.62, 0.96, 0.12]
    assert shown_verdicts({"notes": [{"certainty": 0.965}]})["notes"] == [{"certainty": 0.96}]


def test_the_takes_of_an_earlier_release_are_rescored_at_a_press(page, command, tmp_path):
    shutil.copytree(RELEASED / "stored_f94eca2/data", tmp_path / "data")
    _, port = command(RELEASED / "stored_f94eca2/study/study.toml")
    sign_in(page, port)
    expect(page.get_by_text("4 takes have the scores of an earlier release")).to_be_visible()
    press(page, "Rescore")
    expect(page.get_by_text("Every take now has today")).to_be_visible(timeout=60_000)
    page.reload()
    expect(button(page, "Rescore")).to_have_count(0)
