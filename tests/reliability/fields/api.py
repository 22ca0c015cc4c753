"""An API with one object, which restprov shares with other writers. It records what each write changed."""

import copy
import itertools
from typing import NamedTuple

from tests.reliability.fields.shape import FIELDS, GENERATED, THING, Leaves, changes_text, joined, name_of
from tests.reliability.fields.values import Writer, restricted
from tests.support.mock_api import Reply

KEY = "one"
MASKS = ("********", "ab•••••yz", "REDACTED", "sk-...wxyz")
_READ_ONLY = ("id", "updated", "created", "uid")
# What a read gives beside the object's own fields, and a write can't change.
_ENVELOPE = ("id", "name", "updated", "version", "secret")


class Habits(NamedTuple):
    """What an API does apart from merging, which the mapping's kind of update decides."""

    guard: str = ""  # against lost updates: etag, version, weak etag, or a mangled etag that never matches
    strict: str = ""  # how it refuses read-only fields: it names all, names one or names none
    mask: str = ""  # what a secret reads as
    empties: str = ""  # nulls, to show each absent field as null, or omitted, to drop empty values


class Write(NamedTuple):
    """One of restprov's writes that took effect."""

    old: Leaves
    new: Leaves
    filled: set  # the paths that the API filled in


class _Refused(Exception):
    pass


class Api:
    def __init__(self, update, habits):
        self.update = update
        self.habits = habits
        self.things = {}
        self.leaves = Leaves()
        self.theirs = {}  # the leaves that others wrote, as they wrote them
        self.touched = False  # whether others ever wrote
        self.serial = itertools.count(100)
        self.writable = restricted(THING, self._others_may_write)
        self._version = 0
        self.start_run([], ())

    def start_run(self, log, races):
        """`races` are outside writes, each of which lands just ahead of one of restprov's."""
        self.writes = []
        self.bodies = []  # of every write request that arrived
        self.refusals = 0
        self.disturbed = set()  # the paths of the leaves and lists that others changed
        self._log = log
        self._races = list(races)

    def finish(self):
        """Nothing is ever left to do after a run."""

    def create_outside(self):
        self._store_outside({})

    def write_outside(self, name, seed):
        if KEY in self.things and name in self.writable.inner:
            self._store_outside(Writer(seed, self.serial).with_edit(self.writable, self.things[KEY], name))

    def shown(self):
        """The object as a read gives it."""
        shown = {"id": KEY, "name": KEY, "updated": f"u{self._version}"} | self._shown(
            THING, self.things[KEY]
        )
        shown |= {"version": self._version} if self.habits.guard == "version" else {}
        return shown | ({"secret": self.habits.mask} if self.habits.mask else {})

    def answer(self, request, _replica=None):
        is_create = request.method == "POST" and request.path.endswith("/things")
        if KEY not in self.things and not is_create and request.method != "PUT":
            return Reply(404, {"message": "missing"})
        if request.method == "DELETE":
            self.writes.append(Write(self.leaves, Leaves(), set()))
            self.things, self.leaves = {}, Leaves()
            return Reply(204)
        if request.method != "GET":
            self.bodies.append(request.json)
            if self._races:
                self._log.append(f"just ahead of write {len(self.bodies)}:")
                self.write_outside(*self._races.pop(0))
            try:
                self._check(request)
                self.writes.append(self._store(self._merged(request)))
            except _Refused as refusal:
                status, message = refusal.args
                self.refusals += status in (400, 422)
                return Reply(status, {"message": message})
        return Reply(200, self.shown(), {"ETag": self._etag()} if "etag" in self.habits.guard else {})

    def _others_may_write(self, place):
        trait = FIELDS[place].trait
        return trait not in ("read-only", "secret") and (trait != "masked" or bool(self.habits.mask))

    def _store_outside(self, thing):
        old, new, filled = self._store(thing)
        changed = old.differing(new)
        self.theirs |= {path: new[path] for path in changed if path in new and path not in filled}
        self.disturbed |= {
            *changed,
            *(p for p in old.lists | new.lists if old.lists.get(p) != new.lists.get(p)),
        }
        self.touched = True
        self._log.append(f"others write {changes_text(old, new)}")

    def _etag(self):
        return {"etag": '"{}"', "weak etag": 'W/"{}"', "mangled etag": '"{}-gzip"'}[self.habits.guard].format(
            self._version
        )

    def _check(self, request):
        body, guard = request.json, self.habits.guard
        if "etag" in guard and request.headers.get("if-match", f'"{self._version}"') != f'"{self._version}"':
            raise _Refused(412, "precondition failed")
        if (
            guard == "version"
            and isinstance(body, dict)
            and body.get("version", self._version) != self._version
        ):
            raise _Refused(409, "it has changed")
        if isinstance(body, list):
            body = [{step["path"].split("/")[-1]: step.get("value")} for step in body]
        if self.habits.strict and (paths := [*_read_only_in(body, "")]):
            raise _Refused(
                *{
                    "names all": (422, f"these are read-only: {', '.join(paths)}"),
                    "names one": (400, f'unknown field "{paths[0].split(".")[-1]}"'),
                    "names none": (400, "bad request"),
                }[self.habits.strict]
            )

    def _merged(self, request):
        old, body = self.things.get(KEY, {}), request.json
        if request.method != "PATCH":
            return {"password": old.get("password")} | body  # Nobody can read it, so it needn't come back.
        if self.update == "json_patch":
            return _json_patched(self.shown() | self._shown(THING, old, hiding=False), body)
        return old | body if self.update == "shallow patch" else _merge_patched(old, body)

    def _store(self, thing):
        old, filled = self.leaves, set()
        self.things[KEY] = self._stored(THING, own_fields(thing), "", filled)
        self.leaves = Leaves(self.things[KEY])
        self._version += 1
        return Write(old, self.leaves, filled)

    def _stored(self, field, value, path, filled):
        """A value as it is kept: without nulls, and with what the API fills in."""
        if field.kind == "list" and isinstance(value, list):
            return [self._stored(field.inner, item, f"{path}[{name_of(item)}]", filled) for item in value]
        if field.kind not in ("object", "map") or not isinstance(value, dict):
            return value.lower() if field.trait == "lower-cased" else value
        kept = {name: item for name, item in value.items() if item is not None}
        if field.kind == "map":
            filled.update(f"{path}{{{key}}}" for key in field.filled or () if key not in kept)
            kept = (field.filled or {}) | kept
            return {
                key: self._stored(field.inner, item, f"{path}{{{key}}}", filled) for key, item in kept.items()
            }
        for name, child in field.inner.items():
            at = joined(path, name)
            if child.trait == "read-only":
                kept[name] = self.leaves.get(at) or f"g{next(self.serial)}"
                filled.add(at)
            elif name in kept:
                kept[name] = self._stored(child, kept[name], at, filled)
                if self.habits.empties == "omitted" and not kept[name]:
                    del kept[name]
            elif child.filled is not None and not child.inner:
                kept[name] = f"g{next(self.serial)}" if child.filled is GENERATED else child.filled
                filled.add(at)
        return kept

    def _shown(self, field, value, hiding=True):
        if field.kind == "list" and isinstance(value, list):
            return [self._shown(field.inner, item, hiding) for item in value]
        if field.kind == "map" and isinstance(value, dict):
            return {key: self._shown(field.inner, item, hiding) for key, item in value.items()}
        if field.kind != "object" or not isinstance(value, dict):
            return value
        shown = dict(value)
        for name, child in field.inner.items():
            if name not in value:
                shown |= {name: None} if self.habits.empties == "nulls" else {}
            elif not hiding or child.trait not in ("secret", "masked"):
                shown[name] = self._shown(child, value[name], hiding)
            elif self.habits.mask:
                shown[name] = self.habits.mask
            else:
                del shown[name]
        return shown


def own_fields(shown):
    return {name: value for name, value in shown.items() if name not in _ENVELOPE}


def _read_only_in(value, path):
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _read_only_in(item, f"{path}[{index}]" if path else "")
    elif isinstance(value, dict):
        for name, item in value.items():
            if name in _READ_ONLY and item is not None:
                yield joined(path, name)
            yield from _read_only_in(item, joined(path, name))


def _merge_patched(target, patch):
    """RFC 7396, but for the nulls, which storing drops."""
    if not isinstance(patch, dict):
        return patch
    target = target if isinstance(target, dict) else {}
    return target | {name: _merge_patched(target.get(name), item) for name, item in patch.items()}


def _json_patched(target, steps):
    """RFC 6902, without `move` and `copy`."""
    target = copy.deepcopy(target)
    for step in steps:
        *parents, last = (part.replace("~1", "/").replace("~0", "~") for part in step["path"].split("/")[1:])
        try:
            holder = target
            for part in parents:
                holder = holder[int(part) if isinstance(holder, list) else part]
            _apply_step(holder, last, step)
        except (LookupError, TypeError, ValueError):
            raise _Refused(422, f"can't {step['op']} {step['path']}") from None
    return target


def _apply_step(holder, key, step):
    if isinstance(holder, list):
        key = len(holder) if key == "-" else int(key)
    if step["op"] == "test":
        if holder[key] != step["value"]:
            raise _Refused(409, "a test failed")
        return
    if step["op"] != "add":
        del holder[key]
    if step["op"] == "remove":
        return
    if isinstance(holder, list):
        holder.insert(range(len(holder) + 1)[key], step["value"])
    else:
        holder[key] = step["value"]
