"""The experimenter's passcode: kept as a salted hash, with guesses slowed down."""

import hashlib
import hmac
import math
import secrets
import threading
import time
from collections.abc import Callable

from fastapi import HTTPException

from scoring.errors import InputError
from sungrecall.study.store.folder import DataFolder

SHORTEST = 4
FREE_GUESSES = 5
FIRST_WAIT, LONGEST_WAIT = 30, 900
SIGNED_IN_SECONDS = 600


def settle_passcode(folder: DataFolder, chosen: str | None) -> str | None:
    """Store the chosen passcode. If there is none, chosen or stored, make one up and return it."""
    if chosen is not None and len(chosen) < SHORTEST:
        raise InputError(f"The passcode needs {SHORTEST} characters or more.")
    with folder.writing() as db:
        if chosen is None and db.execute("SELECT 1 FROM passcode").fetchone():
            return None
        passcode, salt = chosen or f"{secrets.randbelow(10**8):08d}", secrets.token_bytes(16)
        db.execute("INSERT OR REPLACE INTO passcode VALUES (1, ?, ?)", [salt, _hash(passcode, salt)])
    return None if chosen else passcode


def _hash(passcode: str, salt: bytes) -> bytes:
    return hashlib.scrypt(passcode.encode(), salt=salt, n=2**14, r=8, p=1)


class Login:
    """Trades the passcode for a token, which lapses when it is left unused."""

    def __init__(self, folder: DataFolder, clock: Callable[[], float] = time.monotonic) -> None:
        self._folder = folder
        self._clock = clock
        self._one_guess_at_a_time = threading.Lock()
        self._wrong = 0
        self._shut_until = -math.inf
        self._last_used: dict[str, float] = {}

    def sign_in(self, passcode: str) -> str:
        with self._one_guess_at_a_time:
            if (left := self._shut_until - self._clock()) > 0:
                wait = str(math.ceil(left))
                raise HTTPException(429, f"Too many wrong guesses. Try again in {wait} s.", {"Retry-After": wait})
            with self._folder.reading() as db:
                salt, right = db.execute("SELECT salt, scrypt FROM passcode").fetchone()
            if not hmac.compare_digest(_hash(passcode, salt), right):
                self._wrong += 1
                if self._wrong >= FREE_GUESSES:
                    self._shut_until = self._clock() + min(FIRST_WAIT << (self._wrong - FREE_GUESSES), LONGEST_WAIT)
                raise HTTPException(401, "That is not the passcode.")
            self._wrong = 0
            token = secrets.token_urlsafe()
            self._last_used[token] = self._clock()
            return token

    def admit(self, token: str) -> None:
        if self._clock() - self._last_used.get(token, -math.inf) > SIGNED_IN_SECONDS:
            raise HTTPException(401, "Enter the passcode again.")
        self._last_used[token] = self._clock()

    def sign_out(self, token: str) -> bool:
        """Whether it was signed in."""
        return self._last_used.pop(token, None) is not None
