"""Spaces out the requests of one provider configuration."""

import threading
import time


class RateLimiter:
    def __init__(self, rate_limit: float | None) -> None:
        self._gap = 1 / rate_limit if rate_limit else 0
        self._next_turn = self._paused_until = 0.0
        self._guard = threading.Lock()

    def take_turn(self) -> float:
        """Seconds to wait before a request, under `rate_limit`."""
        if not self._gap:
            return 0
        with self._guard:
            now = time.monotonic()
            turn = max(now, self._next_turn)
            self._next_turn = turn + self._gap
            return turn - now

    def hold_back(self, seconds: float) -> None:
        """What the API asks of one request, it asks of all."""
        with self._guard:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def pause(self) -> float:
        return max(self._paused_until - time.monotonic(), 0)
