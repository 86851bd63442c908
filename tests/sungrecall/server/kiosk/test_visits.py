"""Whatever the browser, the network or the participant does, the page shows the visit as the server has it."""

import json
import random
from collections import defaultdict

import pytest
import soundfile
from playwright.sync_api import expect

from tests.sungrecall.server.harness import RATE, voice
from tests.sungrecall.server.kiosk.driving import arrive, button, give_id, key, press, see
from tests.sungrecall.server.kiosk.test_participant_pages import QUESTIONS, RECALL, answers

BLOCK_STORAGE = """
const refuse = () => { throw new DOMException("The operation is insecure.", "SecurityError"); };
Object.defineProperty(window, "localStorage", { get: refuse });
if (navigator.locks) navigator.locks.request = async () => refuse();
"""


def test_stopping_at_the_last_feedback_leaves_the_study_finished(page, lab):
    kiosk = lab(RECALL)
    kiosk.singer.script.append(voice("C4 E4"))
    arrive(page, kiosk.port, "p")
    press(page, "Play")
    see(page, "100 out of 100")
    expect(page.get_by_text("Well done!")).to_be_visible()
    press(page, "Stop")
    press(page, "Yes, stop")
    give_id(page, "p")
    press(page, "Yes, that was me")
    see(page, "Thank you!")
    assert [person["session"] for person in kiosk.experimenter().call("GET", "participants")["participants"]] == [1]
    assert kiosk.arrive("p").step()["type"] == "recall"  # having been told so, they may do it again


@pytest.mark.parametrize("script", ["", BLOCK_STORAGE])
def test_back_keeps_the_answer_over_a_reload_and_the_last_screen_keeps_nothing(page, lab, script):
    kiosk = lab(QUESTIONS)
    page.add_init_script(script)
    arrive(page, kiosk.port, "Ann")
    press(page, "Once")
    see(page, "Your town?")
    page.keyboard.type("Bath\n")
    see(page, "Your job?")
    page.reload()
    press(page, "Back")
    see(page, "Your town?")
    page.reload()
    expect(page.get_by_role("textbox")).to_have_value("Bath")
    press(page, "Continue")
    see(page, "Your job?")
    page.keyboard.type("Vet\n")
    see(page, "Thank you!")
    assert page.get_by_role("button").all_inner_texts() == ["Finish"] and "Ann" not in page.content()
    page.go_back()
    page.go_forward()
    see(page, "Welcome")
    assert answers(kiosk) == ["Once", "Bath", "Vet"]


@pytest.mark.parametrize("ids", ["typed", "issued"])
def test_an_id_that_has_been_used_is_checked_and_no_habit_gets_past_that(page, lab, ids):
    kiosk = lab(f'participant_ids = "{ids}"\n{QUESTIONS}')
    owner = kiosk.arrive("P12" if ids == "typed" else None)
    owner.answer("Once")
    label = owner.step()["participant"]
    page.goto(f"http://127.0.0.1:{kiosk.port}/")
    press(page, "Start" if ids == "typed" else "I have been here before")
    expect(page.get_by_role("textbox")).to_be_focused()
    page.keyboard.type(f"{label}\n")
    see(page, f"Have you been here before as {label}?")
    key(page, "Enter")
    press(page, "No, that was someone else")
    expect(page.get_by_role("alert")).to_contain_text("someone else’s")
    assert owner.step()["participant"] == label


def test_up_means_higher_and_every_quick_tap_counts(page, lab):
    kiosk = lab('[[blocks]]\ntype = "discrimination"\ntrials = 4')
    page.clock.install(time=0)
    page.clock.pause_at(1)  # so no screen has been there for any time
    arrive(page, kiosk.port, "p")
    see(page, "Higher or lower?")
    press(page, "Start")
    for act in ("ArrowUp", "ArrowDown", "Higher", "Lower"):
        expect(page.locator(".pair button:enabled:not([aria-current])")).to_have_count(2)
        if act.startswith("Arrow"):
            page.keyboard.press(act)
        else:
            box = button(page, act).bounding_box()
            page.mouse.click(box["x"] + 20, box["y"] + 20)
    see(page, "Thank you!")
    assert [each for each in answers(kiosk) if isinstance(each, str)] == ["higher", "lower"] * 2


def test_each_dead_end_says_what_to_do(page, browser, lab):
    kiosk = lab(f"{QUESTIONS}{RECALL}")
    address = f"http://127.0.0.1:{kiosk.port}/"
    with browser.new_page() as old:
        old.add_init_script("delete AbortSignal.timeout")
        old.goto(address)
        expect(old.get_by_text("iOS 16.4 or later")).to_be_visible()
    with browser.new_page() as cut_off:
        cut_off.route("**/blocks/trial.js", lambda route: route.abort(), times=1)
        cut_off.goto(address)
        press(cut_off, "Try again")
        see(cut_off, "Welcome")

    page.add_init_script("""
        window.WebSocket = class extends WebSocket { constructor(url) { super(url.replace("/api/", "/blocked/")); } };
        const timeout = AbortSignal.timeout;
        AbortSignal.timeout = (ms) => timeout.call(AbortSignal, Math.min(ms, 3000));""")
    arrive(page, kiosk.port, "p")
    button(page, "Once").wait_for()
    page.route("**/api/step", lambda route: None, times=1)  # it is never answered
    press(page, "Once")
    expect(page.get_by_text("The study is not answering")).to_be_visible()
    for question in ("Your town?", "Your job?"):
        see(page, question)
        page.keyboard.type("x\n")
    press(page, "Play")
    expect(page.get_by_text("the network may be blocking it")).to_be_visible()
    assert answers(kiosk) == ["Once", "x", "x"]


def test_instructions_are_spoken_progress_is_shown_and_a_retry_says_the_task(page, lab, tmp_path):
    for name, notes in (("hello", "C4:8"), ("task", "D4:8"), ("model", "E4 G4")):
        soundfile.write(tmp_path / f"{name}.flac", voice(notes), RATE)
    blocks = '[[blocks]]\ntype = "instructions"\ntitle = "Hello"\ntext = "t"\nspoken = "hello.flac"\n'
    kiosk = lab(f'{blocks}[[blocks]]\ntype = "recall"\nspoken = "task.flac"\nmelodies = ["model.flac"]')
    kiosk.singer.script.append(None)
    page.add_init_script("window.Audio = class extends Audio { constructor() { super(); window.voice = this; } }")
    arrive(page, kiosk.port, "p")
    page.wait_for_function("() => voice.currentTime > 0")
    first = page.evaluate("voice.src")
    expect(page.locator("#turn")).to_contain_text("1 / 2")
    press(page, "Continue")
    expect(page.locator("#progress")).to_have_js_property("value", 0.5)
    assert page.evaluate("voice.src") != first
    press(page, "Play")
    see(page, "Let’s try that again")
    expect(page.get_by_text("Listen, then sing it back")).to_be_visible()
    expect(button(page, "Read aloud")).to_be_visible()
    stimuli = [path.name for path in (kiosk.folder.path / "stimuli").iterdir()]
    assert sorted(kiosk.arrive("q").request("GET", f"spoken/{name}").status_code for name in stimuli) == [200, 200, 404]


class Monkey:
    """Takes part as one person after another, and notes the last answer that each gave to each question."""

    MISHAPS = ("none", "none", "double", "back", "reload", "history", "stop", "lost request", "lost reply")

    def __init__(self, page, kiosk, seed):
        self.page, self.kiosk, self.chance = page, kiosk, random.Random(seed)
        self.given, self.met, self.typed = defaultdict(dict), set(), 0

    def take_part(self, label):
        while (screen := self.settled_screen()) != "goodbye":
            text = self.page.locator("body").inner_text() + "".join(
                self.page.locator("input").evaluate_all("all => all.map((each) => each.value)")
            )
            assert not [other for other in self.given if other != label and other in text]
            is_inside = screen in ("text", "ready", "feedback", "problem")
            getattr(self, (self.chance.choice(self.MISHAPS) if is_inside else "none").replace(" ", "_"))(screen, label)
        assert label not in self.page.content()
        self.act(lambda: press(self.page, "Finish"))

    def settled_screen(self):
        self.page.locator("main :is(.primary, .choices):not([data-old] *, [data-old])").first.wait_for()
        return self.page.locator("body").get_attribute("data-screen")

    def act(self, action):
        self.page.evaluate("for (const each of document.querySelectorAll('main > *')) each.dataset.old = ''")
        action()

    def none(self, screen, label, clicks=1):
        page = self.page
        if screen == "id":
            page.get_by_role("textbox").fill(label)
        elif screen == "text":
            question, self.typed = page.locator("h1").inner_text(), self.typed + 1
            assert page.get_by_role("textbox").input_value() == self.given[label].get(question, "")
            self.given[label][question] = f"{label} {self.typed}"
            page.get_by_role("textbox").fill(self.given[label][question])
        elif screen in ("ready", "problem"):
            self.kiosk.singer.script[:] = [voice("C4 E4")]
        page.keyboard.press("Shift")
        target = button(page, "Yes, that was me") if screen == "returning" else page.locator("main .primary")
        self.act(lambda: target.click(click_count=clicks))

    def double(self, screen, label):
        self.met.add("double")
        self.none(screen, label, clicks=2)

    def back(self, *_):
        if self.page.locator("#turn .back").count():
            self.met.add("back")
            self.act(lambda: press(self.page, "Back"))

    def reload(self, *_):
        self.met.add("reload")
        self.page.reload()

    def history(self, *_):
        self.met.add("history")
        self.page.go_back()
        self.page.go_forward()

    def stop(self, *_):
        self.met.add("stop")
        press(self.page, "Stop")
        self.act(lambda: press(self.page, "Yes, stop"))

    def lost_request(self, screen, label):
        self.met.add("lost request")
        self.page.route("**/api/step", lambda route: route.abort(), times=1)
        self.none(screen, label)

    def lost_reply(self, screen, label):
        self.met.add("lost reply")
        self.page.route("**/api/step", lambda route: (route.fetch(), route.abort()), times=1)
        self.none(screen, label)


@pytest.mark.long
def test_no_mishap_loses_or_doubles_an_answer_or_shows_it_to_the_next_person(page, lab):
    def questions(*names):
        asked = ", ".join(f'{{ name = "{name}", type = "text", text = "{name}" }}' for name in names)
        return f'[[blocks]]\ntype = "questions"\nquestions = [{asked}]\n'

    kiosk = lab(questions("a", "b", "c") + RECALL + questions("d", "e", "f"))
    page.goto(f"http://127.0.0.1:{kiosk.port}/")
    monkey = Monkey(page, kiosk, seed=26)
    for label in ("Person1", "Person2", "Person3"):
        monkey.take_part(label)
    assert monkey.met == set(Monkey.MISHAPS) - {"none"}

    experimenter = kiosk.experimenter()
    for person in experimenter.call("GET", "participants")["participants"]:
        stored = experimenter.call("GET", f"participants/{person['id']}/answers")["answers"]
        assert [(each["question"], each["answer"]) for each in stored] == sorted(monkey.given[person["label"]].items())
        assert (len(stored), person["session"], person["finished"]) == (6, 1, True), json.dumps(person)
    assert [take["label"] for take in experimenter.takes() if take["status"] == "done"] == list(monkey.given)
