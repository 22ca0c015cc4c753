"""Ephemeral resources. What is open is known only to this process, never to a plan or state."""

import os
from contextlib import suppress
from typing import NamedTuple

from restprov.lifecycle.draft import Draft
from restprov.lifecycle.plan import plan_new
from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.walk import Object
from restprov.rest.call import Call
from restprov.rest.reply import Gone
from restprov.rest.report import Report
from restprov.rest.session import Session
from restprov.values.diagnostics import Problem
from restprov.values.times import parse_duration
from restprov.values.types import UNKNOWN

_CLOSE_SECONDS = 20
# Renewing at two thirds of the lifetime leaves time for retries.
_RENEW_SHARE = 2 / 3


class _Lease(NamedTuple):
    session: Session
    mapper: Mapper
    values: Object


class Leases:
    def __init__(self) -> None:
        self._open: dict[bytes, _Lease] = {}

    def open(self, call: Call, config: Object) -> tuple[bytes, Object, float | None]:
        """A handle, the result, and the seconds until it is to be renewed."""
        call.mapper.hide(call.report.secrets, config)
        draft, handle = Draft(call, plan_new(call.entry.attributes, config)), os.urandom(16)
        try:
            for request in call.entry.requests["open"]:
                draft.run(request, "open")
        finally:
            if draft.written:  # Also after a later step has failed, so that it is closed at the end.
                self._open[handle] = _Lease(call.session, call.mapper, draft.values)
        for name, misfit in draft.misfits.items():
            if draft.learned[name] is None:
                raise misfit
        wanted = [name for name, value in draft.planned.items() if value is UNKNOWN]
        if wanted and draft.last and all(draft.learned[name] is None for name in wanted):
            raise draft.last[0].lacks(f"an object with {', '.join(wanted)}", call.entry.requests["open"][-1])
        return handle, draft.values, _until_renewal(draft)

    def renew(self, handle: bytes, report: Report) -> float | None:
        if (lease := self._open.get(handle)) is None:
            return None
        attributes = lease.mapper.attributes
        planned = lease.values | {
            attribute.name: UNKNOWN for attribute in attributes if not attribute.configurable
        }
        draft = Draft(Call(lease.session, lease.mapper, report), planned, lease.values)
        for request in lease.mapper.entry.requests.get("renew", ()):
            draft.run(request, "renew")
        self._open[handle] = lease._replace(values=draft.values)
        return _until_renewal(draft)

    def close(self, handle: bytes, report: Report) -> None:
        if (lease := self._open.pop(handle, None)) is None:
            return
        call = Call(lease.session, lease.mapper, report)
        call.outlast_stop()
        call.limit("close", _CLOSE_SECONDS)
        draft = Draft(call, lease.values, lease.values)
        for request in lease.mapper.entry.requests.get("close", ()):
            with suppress(Gone):
                draft.run(request, "close")

    @property
    def handles(self) -> list[bytes]:
        return list(self._open)


def _until_renewal(draft: Draft) -> float | None:
    expression = draft.call.entry.expires_in
    if expression is None or draft.last is None:
        return None
    lifetime = expression.evaluate(draft.last[1] | {"self": draft.call.scope(draft.values)["self"]})
    seconds = parse_duration(lifetime)
    if lifetime is not None and seconds is None:
        raise Problem(
            "The API's reply doesn't fit the mapping", f'"expires_in" {expression} must give seconds.'
        )
    return min(float(seconds), 10**8) * _RENEW_SHARE if seconds and seconds > 0 else None
