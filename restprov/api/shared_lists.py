"""Pages of a collection, fetched once and shared by the reads that want its items."""

import threading
from collections import defaultdict
from typing import Any

from restprov.api.call import Call
from restprov.api.pages import Pager
from restprov.api.reply import Reply
from restprov.http.deadline import CHECK_INTERVAL
from restprov.mapping.language.scope import Scope
from restprov.mapping.mapper.compare import comparable
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Attributes
from restprov.values.diagnostics import Diagnostic, as_diagnostic
from restprov.values.equality import canonical
from restprov.values.jsontext import shape_of
from restprov.values.types import DYNAMIC

Match = tuple[Any, Reply]


class _Scan:
    def __init__(self, pager: Pager) -> None:
        self.pager = pager
        # The session's tick when its first page was asked for.
        self.started: int | None = None
        self.index: dict[tuple[str, ...], list[Match]] = defaultdict(list)
        self.reads = 0
        self.over = False
        self.failure: Diagnostic | None = None
        # A second look, for what this one lacks.
        self.recheck: _Scan | None = None


class SharedList:
    """The items under one parent, for one provider configuration."""

    def __init__(self, call: Call, scope: Scope, ignore_case: frozenset[str]) -> None:
        self._request = call.entry.requests["list"][0]
        self._scope = scope
        self._exact = not call.entry.found_in_list
        in_path = self._request.path.attributes
        self._keys: Attributes = tuple(
            a._replace(compare="case_insensitive", compare_by=None) if a.name in ignore_case else a
            for a in call.mapper.within(scope).identity
            if a.name not in in_path
        )
        self._changed = threading.Condition()
        self._fetching = False
        self._scan = _Scan(Pager(self._request, scope))

    @classmethod
    def of(cls, call: Call, scope: Scope, ignore_case: frozenset[str] = frozenset()) -> "SharedList":
        request = call.entry.requests["list"][0]
        used = sorted(
            (root, name) for root, name in request.references if root in ("self", "prior", "fields")
        )
        parent = [(scope.get(root) or {}).get(name) if name else scope.get(root) for root, name in used]
        key = (
            "collection",
            call.entry.type_name,
            id(call.mapper),
            ignore_case,
            canonical(DYNAMIC, [parent, scope["meta"]]),
        )
        return call.session.shared(key, lambda: cls(call, scope, ignore_case))

    def glance(self, call: Call, values: Object) -> Match | None:
        """The item, if pages have it at a cost of at most one for each read after the first.

        We can't know how many reads will come. This way a lone read costs no page, a few objects in
        a huge collection cost at most twice their single reads, and many soon pay for all pages.
        """
        key = self._key(values)
        with self._changed:
            scan = self._since(call.session.last_write)
            scan.reads += 1
            while key not in scan.index and not scan.over:
                if not self._fetching and scan.pager.pages >= scan.reads - 1:
                    break
                self._advance(call, scan)
            matches = scan.index.get(key, [])
        return matches[0] if len(matches) == 1 else None

    def search(
        self, call: Call, values: Object, *, fresh: bool, confirm: bool
    ) -> tuple[list[Match], Reply | None]:
        """Every matching item of the whole list, and its last page.

        Items can slip between pages while others are deleted, so `confirm` looks again if none matches.
        """
        key = self._key(values)
        with self._changed:
            scan = self._since(call.session.tick() if fresh else call.session.last_write)
            self._finish(call, scan)
            if confirm and key not in scan.index and scan.pager.pages > 1:
                scan.recheck = scan = scan.recheck or _Scan(Pager(self._request, self._scope))
                self._finish(call, scan)
            if confirm and key not in scan.index:
                scan.pager.check_whole()
            return scan.index.get(key, []), scan.pager.last

    def _since(self, tick: int) -> _Scan:
        if self._scan.started is not None and self._scan.started < tick:
            self._scan = _Scan(Pager(self._request, self._scope))
        return self._scan

    def _finish(self, call: Call, scan: _Scan) -> None:
        while not scan.over:
            self._advance(call, scan)
        if scan.failure:
            raise Diagnostic(scan.failure.summary, scan.failure.detail)

    def _advance(self, call: Call, scan: _Scan) -> None:
        """Fetches the scan's next page, or waits for whoever is fetching. Called with the lock held."""
        call.check()
        if self._fetching:
            self._changed.wait(CHECK_INTERVAL)
            return
        self._fetching = True
        scan.started = scan.started or call.session.tick()
        self._changed.release()
        try:
            found = self._fetch(call, scan.pager)
        except Exception as error:
            # This read's own time is up. Where no single read can stand in, the next one takes over.
            if call.is_over and not self._exact:
                raise
            found, scan.failure = [], as_diagnostic(error)
        finally:
            self._changed.acquire()
            self._fetching = False
            self._changed.notify_all()
        for key, match in found:
            # One that slid onto the next page is still one object.
            if not any(other[0] == match[0] and other[1] is not match[1] for other in scan.index[key][-1:]):
                scan.index[key].append(match)
        scan.over = scan.pager.done or scan.failure is not None

    def _fetch(self, call: Call, pager: Pager) -> list[tuple[tuple[str, ...], Match]]:
        items, reader = pager.fetch(call), call.mapper.within(self._scope).reader
        assert pager.last is not None
        named = [({a.name: reader.read_one(a.name, item) for a in self._keys}, item) for item in items]
        if named and all(None in names.values() for names, _ in named):
            wanted = ", ".join(f"{a.name} ({a.place})" for a in self._keys)
            detail = f"{pager.last}, but no item has {wanted}. They have the shape {shape_of(items[0])}."
            raise Diagnostic("The API's reply doesn't fit the mapping", f'{detail} Check "field".')
        return [(self._key(names), (item, pager.last)) for names, item in named]

    def _key(self, values: Object) -> tuple[str, ...]:
        if self._exact:
            return tuple(canonical(a.type, values[a.name]) for a in self._keys)
        return tuple(comparable(a, values[a.name]) for a in self._keys)
