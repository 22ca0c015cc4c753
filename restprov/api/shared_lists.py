"""Pages of a list, fetched once and shared by the reads that want its items."""

import threading
from collections import defaultdict
from typing import Any

from restprov.api.call import Call
from restprov.api.pages import Pager
from restprov.api.reply import Reply
from restprov.http.context import CHECK_INTERVAL
from restprov.mapping.language.scope import Scope
from restprov.mapping.mapper.compare import comparable
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Attributes
from restprov.values.diagnostics import Diagnostic, as_diagnostic
from restprov.values.equality import canonical
from restprov.values.jsontext import shape_of
from restprov.values.types import DYNAMIC

# An item, and the page that it is on.
Match = tuple[Any, Reply]


class _Listing:
    """One pass through the pages, with the items so far by their identity."""

    def __init__(self, pager: Pager) -> None:
        self.pager = pager
        # The session's tick when its first page was asked for.
        self.started: int | None = None
        self.index: dict[tuple[str, ...], list[Match]] = defaultdict(list)
        self.reads = 0
        self.over = False
        self.error: Diagnostic | None = None
        # A second look, for what this one lacks.
        self.recheck: _Listing | None = None


class SharedList:
    """The items under one parent, for one provider configuration. A write makes its pages stale."""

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
        self._listing = _Listing(Pager(self._request, scope))

    @classmethod
    def of(cls, call: Call, scope: Scope, ignore_case: frozenset[str] = frozenset()) -> "SharedList":
        """Return the session's shared list for the parent that the scope names."""
        request = call.entry.requests["list"][0]
        used = sorted(
            (root, name) for root, name in request.references if root in ("self", "prior", "fields")
        )
        parent = [(scope.get(root) or {}).get(name) if name else scope.get(root) for root, name in used]
        key = (
            "shared list",
            call.entry.type_name,
            id(call.mapper),
            ignore_case,
            canonical(DYNAMIC, [parent, scope["meta"]]),
        )
        return call.session.shared(key, lambda: cls(call, scope, ignore_case))

    def find_cheaply(self, call: Call, values: Object) -> Match | None:
        """Return the item, if pages have it at a cost of at most one for each read after the first.

        We can't know how many reads will come. This way a lone read costs no page, a few objects in
        a huge collection cost at most twice their single reads, and many soon pay for all pages.
        """
        key = self._key(values)
        with self._changed:
            listing = self._since(call.session.last_write)
            listing.reads += 1
            while key not in listing.index and not listing.over:
                if not self._fetching and listing.pager.pages >= listing.reads - 1:
                    break
                self._advance(call, listing)
            matches = listing.index.get(key, [])
        return matches[0] if len(matches) == 1 else None

    def search(
        self, call: Call, values: Object, *, fresh: bool, confirm: bool
    ) -> tuple[list[Match], Reply | None]:
        """Return every matching item of the whole list, and its last page.

        Items can slip between pages while others are deleted, so `confirm` looks again if none matches.
        """
        key = self._key(values)
        with self._changed:
            listing = self._since(call.session.tick() if fresh else call.session.last_write)
            self._finish(call, listing)
            if confirm and key not in listing.index and listing.pager.pages > 1:
                listing.recheck = listing = listing.recheck or _Listing(Pager(self._request, self._scope))
                self._finish(call, listing)
            if confirm and key not in listing.index:
                listing.pager.check_whole()
            return listing.index.get(key, []), listing.pager.last

    def _since(self, tick: int) -> _Listing:
        """Return a listing that began no earlier than `tick`."""
        if self._listing.started is not None and self._listing.started < tick:
            self._listing = _Listing(Pager(self._request, self._scope))
        return self._listing

    def _finish(self, call: Call, listing: _Listing) -> None:
        while not listing.over:
            self._advance(call, listing)
        if listing.error:
            raise Diagnostic(listing.error.summary, listing.error.detail) from listing.error

    def _advance(self, call: Call, listing: _Listing) -> None:
        """Fetch the listing's next page, or wait for whoever is fetching. Called with the lock held."""
        call.check()
        if self._fetching:
            self._changed.wait(CHECK_INTERVAL)
            return
        self._fetching = True
        listing.started = listing.started or call.session.tick()
        self._changed.release()
        try:
            found = self._fetch(call, listing.pager)
        except Exception as error:
            # This read's own time is up. Where no single read can stand in, the next one takes over.
            if call.is_over and not self._exact:
                raise
            found, listing.error = [], as_diagnostic(error)
        finally:
            self._changed.acquire()
            self._fetching = False
            self._changed.notify_all()
        for key, match in found:
            # One that slid onto the next page is still one object.
            if not any(
                other[0] == match[0] and other[1] is not match[1] for other in listing.index[key][-1:]
            ):
                listing.index[key].append(match)
        listing.over = listing.pager.done or listing.error is not None

    def _fetch(self, call: Call, pager: Pager) -> list[tuple[tuple[str, ...], Match]]:
        """Fetch a page, and return its items with their keys."""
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
