from tests.sungrecall.server.kiosk.conftest import browser, chromium, page, playwright  # noqa: F401
from tests.virtual_microphone import microphone  # noqa: F401
