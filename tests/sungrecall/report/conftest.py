import pytest


@pytest.fixture
def opened(chromium_page):
    """Opens a file, and fails the test on any console error or any request beyond the files that it opened."""
    problems, allowed = [], ["data:"]
    chromium_page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
    chromium_page.on("pageerror", lambda error: problems.append(error))
    chromium_page.on("request", lambda request: request.url.startswith(tuple(allowed)) or problems.append(request.url))

    def open_file(path):
        allowed.append(path.as_uri())
        chromium_page.goto(path.as_uri())
        return chromium_page

    yield open_file
    assert not problems
