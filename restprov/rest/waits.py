"""Polls until a wait is over."""

import time
from collections.abc import Callable

from restprov.mapping.language.expression import Condition
from restprov.mapping.language.scope import Scope
from restprov.mapping.model import Wait
from restprov.rest.call import Call
from restprov.rest.headers import retry_after
from restprov.rest.reply import Gone, Reply, RequestError
from restprov.values.diagnostics import Diagnostic

_DEFAULT_TIMEOUT = 600.0
# Polls and their retries end this long after the wait's own time is up.
_LAST_POLL_SECONDS = 10.0
_FIRST_INTERVAL, _LONGEST_INTERVAL = 0.25, 5.0
# A reply, and the scope that sees it.
Poll = tuple[Reply, Scope]


class WaitFailed(Diagnostic):
    """The wait's `failed` held."""


class Waiting:
    def __init__(self, call: Call, wait: Wait, scope: Scope, *, in_a_read: bool = False) -> None:
        self.call = call
        self.wait = wait
        self._scope = scope
        self._in_a_read = in_a_read
        # The latest poll that succeeded, also if the wait then failed.
        self.last: Poll | None = None

    def run(self, poll: Callable[[], Poll], first: Poll | None, *, deleting: bool) -> None:
        timeout = self.wait.timeout or (float("inf") if self.call.deadline else _DEFAULT_TIMEOUT)
        overdue = f"After {timeout:g}s, {self._goal} didn't hold. Raise the wait's \"timeout\" to allow more."
        try:
            with self.call.within(timeout + _LAST_POLL_SECONDS, overdue):
                if last := self._poll(poll, first, timeout, deleting):
                    raise Diagnostic("Timed out while waiting", f"{overdue} Last, {last}.")
        finally:
            # The write has gone on until now, so pages that were fetched meanwhile are stale.
            if not self._in_a_read:
                self.call.session.note_write()

    def _poll(
        self, poll: Callable[[], Poll], first: Poll | None, timeout: float, deleting: bool
    ) -> Reply | None:
        """Gives the last reply if the time ran out."""
        wait, call = self.wait, self.call
        started, interval = time.monotonic(), _FIRST_INTERVAL
        if not first and (asked_for := retry_after(self._scope["response"]["headers"])):
            call.sleep(min(asked_for, timeout))
        while True:
            try:
                reply, seen = self.last = first or poll()
                if wait.until is not None and wait.until.holds(seen):
                    return None
                self._check_failed(reply, seen)
            except RequestError as failure:
                if self._ends_with(failure, deleting):
                    return None
                assert failure.reply is not None
                reply = failure.reply
            first, waited = None, time.monotonic() - started
            if waited >= timeout:
                return reply
            call.report.progress(f"Still waiting after {waited:.0f}s: {reply}")
            pause = max(wait.interval or interval, retry_after(reply.headers) or 0)
            call.sleep(min(pause, timeout - waited))
            interval = min(interval * 1.5, _LONGEST_INTERVAL)

    @property
    def _goal(self) -> str:
        return '"until: gone"' if self.wait.until is None else f'"until" {self.wait.until}'

    def _ends_with(self, failure: RequestError, deleting: bool) -> bool:
        """Whether an error is what was waited for. Raises unless it is that, or a replica that lags."""
        wait, reply, gone = self.wait, failure.reply, isinstance(failure, Gone)
        if gone and (wait.until is None or (deleting and wait.request is None)):
            return True
        if reply is None:
            raise failure
        seen = {**self._scope, "response": reply.response}
        # `state != 'pending'` holds for an error's body too, so only what asks about the status counts.
        if wait.until is not None and _on_status(wait.until).holds(seen):
            return True
        if _on_status(wait.failed).holds(seen):
            self._check_failed(reply, seen)
        if not gone and reply.status != 404:
            raise failure
        return False

    def _check_failed(self, reply: Reply, seen: Scope) -> None:
        if self.wait.failed.holds(seen):
            said = reply.quote(self.call.report.secrets)
            detail = f'{reply}: {said}\nThe wait\'s "failed" holds: {self.wait.failed}.'
            raise WaitFailed("The API reports that the work failed", detail)


def _on_status(condition: Condition) -> Condition:
    asking = tuple(part for part in condition.expressions if ("response", "status") in part.references)
    return Condition(condition.statuses, asking)
