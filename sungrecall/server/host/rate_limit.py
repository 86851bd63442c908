"""Rations anything by who asks for it."""

import threading
import time
from collections.abc import Hashable

KEYS_BEFORE_PRUNING = 10_000


class RateLimit:
    """A token bucket for each key: `burst` at once, and then `per_second`."""

    def __init__(self, burst: float, per_second: float) -> None:
        self._burst, self._per_second = burst, per_second
        self._lock = threading.Lock()
        self._full_at: dict[Hashable, float] = {}
        self._prune_at = KEYS_BEFORE_PRUNING

    def is_spent(self, key: Hashable) -> bool:
        return (self._full_at.get(key, 0) - time.monotonic()) * self._per_second + 1 > self._burst

    def take(self, key: Hashable) -> bool:
        """Whether there was one left."""
        with self._lock:
            if self.is_spent(key):
                return False
            now = time.monotonic()
            self._full_at[key] = max(self._full_at.get(key, now), now) + 1 / self._per_second
            if len(self._full_at) > self._prune_at:
                self._full_at = {key: at for key, at in self._full_at.items() if at > now}
                self._prune_at = KEYS_BEFORE_PRUNING + 2 * len(self._full_at)
            return True
