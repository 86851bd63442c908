"""What a person does on the kiosk's pages."""

from playwright.sync_api import Locator, Page, expect

from tests.sungrecall.server.harness import PASSCODE

expect.set_options(timeout=30_000)


def button(page: Page, name: str) -> Locator:
    return page.get_by_role("button", name=name, exact=True)


def key(page: Page, name: str) -> None:
    """A deliberate press. Any other key, such as Shift, spares the wait for a new screen's guard to lapse."""
    page.keyboard.press("Shift")
    page.keyboard.press(name)


def press(page: Page, name: str) -> None:
    button(page, name).wait_for()
    page.keyboard.press("Shift")
    button(page, name).click()


def see(page: Page, heading: str) -> None:
    expect(page.get_by_role("heading", name=heading)).to_be_visible()


def arrive(page: Page, port: int, label: str) -> None:
    page.goto(f"http://127.0.0.1:{port}/")
    give_id(page, label)


def give_id(page: Page, label: str) -> None:
    press(page, "Start")
    page.get_by_role("textbox").fill(label)
    page.keyboard.press("Enter")


def sign_in(page: Page, port: int) -> None:
    page.goto(f"http://127.0.0.1:{port}/experimenter")
    page.get_by_label("Passcode").fill(PASSCODE)
    press(page, "Sign in")


def open_take(page: Page, port: int, number: int) -> None:
    sign_in(page, port)
    page.get_by_role("link", name="Takes", exact=True).click()
    page.get_by_role("link", name=f"Take {number}", exact=True).click()
    page.locator(".note").first.wait_for()


def drag(page: Page, note: int, right: float = 0, up: float = 0) -> None:
    box = page.locator(".note").nth(note).bounding_box()
    assert box
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + right, y - up, steps=3)
    page.mouse.up()
