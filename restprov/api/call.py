"""One operation's view of the session: its deadline, its secrets and its warnings."""

from typing import Any

from restprov.api.report import Report
from restprov.api.session import Session
from restprov.http.context import Context
from restprov.mapping.language.scope import Scope
from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Operation
from restprov.values.times import parse_duration
from restprov.values.types import plain

_RECOVERY_SECONDS = 30


class Call(Context):
    """What one operation on one entry passes to all that makes requests for it."""

    def __init__(self, session: Session, mapper: Mapper, report: Report, meta: Object | None = None) -> None:
        super().__init__(session.stopping)
        self.session = session
        self.mapper = mapper
        self.entry = mapper.entry
        self.report = report
        report.secrets.include(session.secrets)
        report.secrets.add_fields(mapper.entry.secret_fields)
        self._scope = {"provider": session.settings.arguments, "meta": plain(meta)}

    def scope(self, values: Object | None, **more: Any) -> Scope:
        """Return the scope for expressions, in which `self` holds these values."""
        scope = {**self._scope, "self": plain(values), **more}
        if values and self.mapper.reads_with_fields and "fields" not in scope:
            scope["fields"] = self.mapper.fields_of_read(values, scope)
        return scope

    def mapper_for(self, values: Object | None) -> Mapper:
        """Return the mapper whose expressions see these values as `self`."""
        return self.mapper.within(self.scope(values)) if self.mapper.calls_scope else self.mapper

    def hide(self, *objects: Object | None) -> None:
        """Keep the sensitive values of these objects out of all that is shown, also as they are encoded."""
        for values in objects:
            self.mapper_for(values).hide(self.report.secrets, values)

    def limit_by_timeouts(self, operation: Operation, values: Object) -> None:
        """Set the deadline from the configuration's `timeouts`, or else from the mapping's."""
        own = next((values[a.name] for a in self.entry.attributes if a.local), None) or {}
        configured = parse_duration(own.get(operation))
        self.limit(operation, float(configured) if configured else dict(self.entry.timeouts).get(operation))

    def limit_for_recovery(self) -> None:
        """Start a new deadline for the reads that follow a failed write, whose own may be over."""
        self.limit("read", _RECOVERY_SECONDS)

    def limit(self, operation: str, seconds: float | None) -> None:
        """Start the operation's `timeouts` clock. None means no limit."""
        fix = f'Raise "timeouts.{operation}" to allow more.'
        self.set_timeout(seconds, f"The {operation} took more than {seconds or 0:g}s. {fix}")
