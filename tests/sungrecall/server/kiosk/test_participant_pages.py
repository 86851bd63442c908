"""The participant's pages in the hands of someone who is hasty, changes their mind or walks away."""

import json

from playwright.sync_api import expect

from tests.sungrecall.server.harness import Participant, voice
from tests.sungrecall.server.kiosk.driving import arrive, button, give_id, key, press, see

LONG_TEXT = "\\n\\n".join(["A paragraph of small print."] * 60)
CONSENT = f'[[blocks]]\ntype = "consent"\ntitle = "Consent"\ntext = "{LONG_TEXT}"\n'
QUESTIONS = """[[blocks]]\ntype = "questions"\nquestions = [
    { name = "choir", type = "choice", text = "In a choir?", choices = ["Yes", "Once", "No"] },
    { name = "town", type = "text", text = "Your town?" },
    { name = "job", type = "text", text = "Your job?", optional = true }]\n"""
RECALL = '[[blocks]]\ntype = "recall"\nmelodies = ["C4 E4"]\n'


def answers(kiosk):
    with kiosk.folder.reading() as db:
        return [json.loads(value) for (value,) in db.execute("SELECT value FROM responses ORDER BY rowid")]


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_double_press_stays_on_its_screen_and_the_last_question_can_be_answered_again(page, lab):
    kiosk = lab(QUESTIONS)
    page.clock.install(time=0)
    page.clock.pause_at(1)  # so every second press is prompt, however slow the machine
    arrive(page, kiosk.port, "p")
    touch = page.context.new_cdp_session(page)

    def tap(x, y):
        touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    press(page, "Once")
    see(page, "Your town?")
    letter = centre(button(page, "H"))
    tap(*letter)
    page.mouse.click(*letter)
    page.clock.run_for(1000)
    tap(*centre(button(page, "B")))
    expect(page.get_by_role("textbox")).to_have_value("B")
    page.keyboard.press("Enter")
    see(page, "Your job?")
    page.keyboard.press("Enter")

    press(page, "Back")
    see(page, "Your town?")
    expect(page.get_by_role("textbox")).to_have_value("B")
    page.keyboard.type("Bath\n")
    see(page, "Your job?")
    assert answers(kiosk) == ["Once", "Bath"]
    page.keyboard.type("Vet\n")
    see(page, "Thank you!")
    assert answers(kiosk) == ["Once", "Bath", "Vet"]


def test_only_the_last_question_can_be_answered_again_and_only_by_who_answered_it(lab):
    kiosk = lab(CONSENT + QUESTIONS)
    person = kiosk.arrive("p")
    person.answer(True)
    assert not person.step()["may_go_back"]
    first = person.step()["key"]
    person.answer("Yes")
    person.answer("Bath")
    for _ in range(2):
        person.call("POST", "step/back")
    assert person.step()["given"] == "Bath"
    for step, value in ((first, "No"), ("consent/consent", False), (person.step()["key"], "")):
        person.request("POST", "step", {"key": step, "value": value})

    someone = kiosk.arrive("p")
    someone.call("POST", "step/back")
    assert "Bath" not in json.dumps(someone.step())
    someone.answer("Vet")
    someone.call("POST", "step/back")
    assert someone.step()["type"] == "goodbye"
    assert answers(kiosk) == [True, "Yes", "Bath", "Vet"]


def test_each_screen_says_whose_turn_it_is_and_has_a_way_out(page, lab):
    kiosk = lab(f"sessions = 1\n{CONSENT}{RECALL}")
    kiosk.singer.fast = False
    kiosk.singer.script += [voice("C4:20"), voice("C4 E4")]
    page.clock.install(time=0)
    page.clock.pause_at(1)

    def stop_at(heading, label, consequence):
        see(page, heading)
        expect(page.locator("#turn")).to_contain_text(f"ID: {label}")
        press(page, "Stop")
        expect(page.get_by_role("dialog")).to_contain_text(consequence)

    arrive(page, kiosk.port, "")
    expect(page.get_by_role("alert")).to_have_text("Please enter your ID.")
    page.keyboard.type("<b>Ann\n")
    stop_at("Consent", "<b>Ann", "Nothing from this visit has been kept")
    token = page.evaluate("localStorage.seat")
    with page.expect_response("**/api/seat"):
        press(page, "Yes, stop")
    see(page, "Welcome")
    assert "Ann" not in page.content()
    assert Participant(kiosk.port, token).request("GET", "step").status_code == 401

    give_id(page, "Bob")
    press(page, "I agree")
    press(page, "Play")
    see(page, "Sing now")
    key(page, "Enter")  # a stray one, which must not end the take
    expect(button(page, "I have finished")).to_have_count(0)
    stop_at("Sing now", "Bob", "is kept")
    kiosk.singer.fast = True
    press(page, "Continue")
    page.locator("[data-screen=ready], [data-screen=problem]").wait_for()
    press(page, page.locator("main .primary").inner_text())
    see(page, "100 out of 100")
    assert [(take["attempt"], take["status"]) for take in kiosk.experimenter().takes()] == [(1, "spoiled"), (1, "done")]
    page.keyboard.press("Escape")
    press(page, "Yes, stop")

    give_id(page, "bob")
    expect(page.get_by_role("alert")).to_contain_text("This ID has finished")


def test_stop_owns_up_to_a_take_before_consent_and_its_english_runs_forwards(page, lab):
    kiosk = lab(f'direction = "rtl"\n{RECALL}{CONSENT}')
    kiosk.singer.script.append(voice("C4 E4"))
    arrive(page, kiosk.port, "p")
    press(page, "Play")
    see(page, "100 out of 100")
    press(page, "Stop")
    assert "so far is kept" in page.get_by_role("dialog").inner_text()
    word, question_mark = page.locator("#stop h2").evaluate("""({ firstChild: text }) => [2, 1].map((fromEnd) => {
        const letter = new Range();
        letter.setStart(text, text.length - fromEnd);
        letter.setEnd(text, text.length - fromEnd + 1);
        return letter.getBoundingClientRect().left;
    })""")
    assert word < question_mark


def test_a_second_window_neither_joins_a_visit_nor_lends_its_own(browser, lab):
    kiosk = lab(QUESTIONS)
    with browser.new_context() as windows:
        arrive(first := windows.new_page(), kiosk.port, "Ann")
        button(first, "Once").wait_for()
        arrive(second := windows.new_page(), kiosk.port, "Bob")
        button(second, "Once").wait_for()
        first.bring_to_front()
        press(first, "Once")
        button(first, "Start").wait_for()
        assert Participant(kiosk.port, second.evaluate("localStorage.seat")).step()["participant"] == "Bob"
    assert answers(kiosk) == []


def test_keys_scroll_a_long_text_and_arrows_follow_the_writing(page, lab):
    choices = json.dumps(list("abcdef"))
    question = f'questions = [{{ name = "q", type = "choice", text = "?", choices = {choices} }}]'
    kiosk = lab(f'direction = "rtl"\n{CONSENT}[[blocks]]\ntype = "questions"\n{question}')
    arrive(page, kiosk.port, "p")
    see(page, "Consent")
    places = []
    for name in ("ArrowDown", "PageDown", "ArrowDown", "PageDown"):
        page.keyboard.press(name)
        places.append(page.locator(".document").evaluate("box => box.scrollTop"))
        assert page.locator("button:focus").count() == 0
    assert 0 < places[0] < places[1] < places[2] < places[3]
    page.keyboard.press("ArrowLeft")
    expect(button(page, "I agree")).to_be_focused()
    page.keyboard.press("PageUp")
    assert page.locator(".document").evaluate("box => box.scrollTop") < places[3]
    page.keyboard.press("Enter")

    see(page, "?")
    across = []
    for name in ("ArrowDown", "ArrowLeft", "ArrowRight"):
        page.keyboard.press(name)
        across.append(centre(page.locator("button:focus"))[0])
    assert across[1] < across[0] == across[2]
