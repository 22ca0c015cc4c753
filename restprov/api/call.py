"""One operation's view of the session: its deadline, its secrets and its warnings."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from restprov.api.report import Report
from restprov.http.deadline import CHECK_INTERVAL
from restprov.mapping.language.scope import Scope
from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.walk import Object
from restprov.values.diagnostics import Diagnostic
from restprov.values.types import plain

if TYPE_CHECKING:
    from restprov.api.session import Session


class Call:
    def __init__(
        self, session: "Session", mapper: Mapper, report: Report, meta: Object | None = None
    ) -> None:
        self.session = session
        self.mapper = mapper
        self.entry = mapper.entry
        self.report = report
        self.stopping = session.stopping
        report.secrets.include(session.secrets)
        report.secrets.add_fields(mapper.entry.secret_fields)
        self.deadline: float | None = None
        self._limit = ""
        self._scope = {"provider": session.settings.arguments, "meta": plain(meta)}

    def scope(self, values: Object | None, **more: Any) -> Scope:
        scope = {**self._scope, "self": plain(values), **more}
        if values and self.mapper.reads_with_fields and "fields" not in scope:
            scope["fields"] = self.mapper.fields_of_read(values, scope)
        return scope

    def mapper_for(self, values: Object | None) -> Mapper:
        """The mapper whose expressions see these values as `self`."""
        return self.mapper.within(self.scope(values)) if self.mapper.calls_scope else self.mapper

    def limit(self, operation: str, seconds: float | None) -> None:
        self.deadline = time.monotonic() + seconds if seconds else None
        remedy = f'Raise "timeouts.{operation}" to allow more.'
        self._limit = f"The {operation} took more than {seconds or 0:g}s. {remedy}"

    @contextmanager
    def within(self, seconds: float, message: str) -> Iterator[None]:
        """A deadline for one step, if it comes before the operation's."""
        outer, deadline = (self.deadline, self._limit), time.monotonic() + seconds
        if deadline < (self.deadline or float("inf")):
            self.deadline, self._limit = deadline, message
        try:
            yield
        finally:
            self.deadline, self._limit = outer

    def outlast_stop(self) -> None:
        """For cleaning up, which is still wanted after Ctrl-C."""
        self.stopping = threading.Event()

    @property
    def is_over(self) -> bool:
        """Then a failure is this operation's own, and says nothing about the API."""
        return self.stopping.is_set() or (self.deadline is not None and time.monotonic() >= self.deadline)

    def check(self) -> None:
        if self.stopping.is_set():
            raise Diagnostic("Interrupted", "The run was stopped before this operation had finished.")
        if self.is_over:
            raise Diagnostic("Timed out", self._limit)

    def sleep(self, seconds: float) -> None:
        left = self.deadline - time.monotonic() if self.deadline else threading.TIMEOUT_MAX
        self.stopping.wait(min(seconds, left))
        self.check()

    @contextmanager
    def holding(self, lock: threading.Lock) -> Iterator[None]:
        while not lock.acquire(timeout=CHECK_INTERVAL):
            self.check()
        try:
            yield
        finally:
            lock.release()
