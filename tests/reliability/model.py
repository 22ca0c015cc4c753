"""The API that mappings/styles.yaml describes, without faults. It knows whose each object is."""

import itertools
from typing import NamedTuple

from tests.support.mock_api import Reply

BY_NAME = ("named", "renamed", "moved")
STYLES = ("served", "keyed", "patched", "listed", "bulk", "stepped", "queued", "versioned", *BY_NAME)
_PAGE = 2


class Thing(NamedTuple):
    name: str
    label: str  # the resource that it belongs to, or THEIRS
    zone: str = "z0"
    size: int | None = None
    password: str | None = None


THEIRS = "theirs"


class Tenant:
    """One collection. `things` is by ID, or by name in the styles that have no ID."""

    def __init__(self, style):
        self.style = style
        self.things = {}
        self.sizes = set()  # each (label, size) that was ever stored
        self.unfinished = []  # work that has been accepted, as functions
        self._ids = map("i{}".format, itertools.count(1))
        self._answered = {}
        self._jobs = {}
        # The list's first item, which its owner may delete between two pages.
        self.passing = self.add(Thing("passing", THEIRS))

    def add(self, thing):
        return self.put(thing.name if self.style in BY_NAME else next(self._ids), thing)

    def put(self, key, thing):
        self.things[key] = thing
        self.sizes.add((thing.label, thing.size))
        return key

    def finish(self):
        while self.unfinished:
            self.unfinished.pop(0)()

    def answer(self, request, replica=None):
        """A read sees `replica` in place of the objects, if there is one."""
        collection, key, part = [*request.path.split("/")[2:], None, None][:3]
        if collection == "jobs":
            return self._poll(key)
        if request.method == "GET":
            reply = self._read(self.things if replica is None else replica, key, part, request)
            self.finish()
            return reply
        if key is None or (self.style == "named" and request.method == "PUT"):
            return self._create(request, key)
        if key not in self.things:
            return self._missing()
        return self._delete(key) if request.method == "DELETE" else self._update(request, key, part)

    def _read(self, things, key, part, request):
        if key is None:
            page = int(request.query.get("page", 1))
            items = [self._shown(*item) for item in things.items()][(page - 1) * _PAGE : page * _PAGE]
            return Reply(200, {"items": items, "next": page + 1 if page * _PAGE < len(things) else None})
        if key not in things:
            return self._missing()
        return Reply(200, {"limits": {"size": things[key].size}} if part else self._shown(key, things[key]))

    def _create(self, request, name):
        thing = Thing(**({"name": name} | self._taken(request.json)))
        if (once := request.headers.get("idempotency-key")) in self._answered:
            return self._answered[once]
        if self.style == "queued":
            job = f"j{len(self._jobs)}"
            self._jobs[job] = None
            self.unfinished.append(lambda: self._jobs.update({job: self.add(thing)}))
            return Reply(202, {"job": job})
        if request.method == "POST" and thing.name in self.things:
            return Reply(409, {"message": "that name is taken"})
        reply = Reply(201, self._shown(self.add(thing), thing))
        if once:
            self._answered[once] = reply
        return reply

    def _poll(self, job):
        made = self._jobs[job]
        self.finish()
        return Reply(200, {"state": "done" if made else "running", "made": made})

    def _update(self, request, key, part):
        if part == "size":
            changes = {"size": request.json.get("size")}
        else:
            replaces = request.method == "PUT"
            changes = self._taken(({"size": None} if replaces else {}) | request.json)
        thing = self.things[key]._replace(**changes)
        if self.style == "versioned" or self.style in BY_NAME:
            del self.things[key]
            key = self.add(thing)
        return Reply(200, self._shown(self.put(key, thing), thing))

    def _delete(self, key):
        if self.style == "queued":
            self.unfinished.append(lambda: self.things.pop(key, None))
            return Reply(202)
        del self.things[key]
        return Reply(204)

    def _taken(self, body):
        ignored = ("id", "size") if self.style == "stepped" else ("id",)
        return {name: value for name, value in body.items() if name not in ignored}

    def _shown(self, key, thing):
        shown = {"id": key, **self._taken(thing._asdict())}
        del shown["password"]
        return {"data": shown} if self.style == "patched" else shown

    def _missing(self):
        return Reply(200 if self.style == "patched" else 404, {"error": "missing"})
