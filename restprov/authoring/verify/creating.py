"""Makes a sample's object, and takes charge of it only if it is certainly new."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from restprov.authoring.verify.absence import unfree_name
from restprov.authoring.verify.edits import Edit, Revision, expression_for
from restprov.authoring.verify.findings import Finding, Fix
from restprov.authoring.verify.listing import list_key
from restprov.authoring.verify.specimen import Specimen
from restprov.lifecycle.create import occupant
from restprov.lifecycle.identity import identity_of, import_id, is_named
from restprov.lifecycle.plan import plan
from restprov.lifecycle.private import Memory, Stored
from restprov.lifecycle.reconcile import agrees
from restprov.mapping.mapper.walk import Object, fill_unknowns
from restprov.rest.call import Call
from restprov.rest.reply import Failure, Reply
from restprov.rest.report import Exchange
from restprov.values.diagnostics import Problem

_FROM_LOCATION = "split(response.headers.location, '/')[-1]"


class Creation:
    def __init__(self, specimen: Specimen, config: Object) -> None:
        self.specimen = specimen
        self.config = config
        mapper = specimen.revision.mapper
        mapper.hide(specimen.secrets, config)
        self.planned = plan(mapper, config, None).state
        self.values = fill_unknowns(mapper.attributes, self.planned, None)
        self.request = next(request for request in specimen.entry.requests["create"] if not request.safe)
        # The write may have made an object that we can't name.
        self.unaccounted = False
        # What the list had beforehand, if it could be read.
        self._earlier: set[tuple[str, ...]] | None = None
        self._reply: Reply | None = None

    def run(self) -> Iterator[Finding]:
        """The object can be tried further if it has a sighting afterwards."""
        specimen, mapper = self.specimen, self.specimen.revision.mapper
        if is_named(mapper, self.values):
            try:
                taken = occupant(specimen.call(), self.values)
            except Problem as problem:
                yield unfree_name(specimen, self.values, problem)
                return
            if taken:
                raise _not_ours(specimen, self.values, f"{taken.reply}, so nothing was written")
        elif "list" in specimen.entry.requests:
            with suppress(Problem):  # The list has its own step.
                self._earlier = set(self._listed())
        call, failure = specimen.call(), None
        self._watch(call)
        try:
            specimen.carry_out(call, self.config, self.planned)
        except Problem as problem:
            failure = problem
        if (values := specimen.stored.state) and self._was_there(values):
            specimen.stored = Stored(None)
            raise _not_ours(specimen, values, "The create answered with it, and nothing more was sent")
        if failure:
            fix = self._recover(failure)
            # The rest is advice on state and imports, which verify has no use for.
            yield Finding("create", self.request.place, str(failure).partition("\n\n")[0], fix)
            if not fix:
                return
        sighting = specimen.sight("create", self.config, Stored(None))
        specimen.sightings.append(
            sighting._replace(writes=[self._reply] if failure and self._reply else sighting.writes)
        )

    def _listed(self, call: Call | None = None) -> dict[tuple[str, ...], Object]:
        call = call or self.specimen.call()
        items = (item.values(call, strict=False) for item in self.specimen.items(self.values))
        return {list_key(self.specimen.revision, values): values for values in items}

    def _was_there(self, values: Object) -> bool:
        return bool(self._earlier) and list_key(self.specimen.revision, values) in (self._earlier or ())

    def _watch(self, call: Call) -> None:
        """Keeps the reply to the create. If that names an old object, no later step may write to it."""
        note, select = call.report.on_exchange, self.request.select

        def watch(exchange: Exchange) -> None:
            assert note is not None
            note(exchange)
            reply = exchange.reply
            if self._reply or not reply or exchange.confidential or reply.method != self.request.method:
                return
            if reply.status < 300:
                self._reply = reply
                with suppress(Problem):
                    told = call.mapper.reader.read(select.apply(reply.body) if select else reply.body, {})
                    if self._was_there(self.values | {k: v for k, v in told.items() if v is not None}):
                        call.stopping = threading.Event()
                        call.stopping.set()

        call.report.on_exchange = watch

    def _recover(self, failure: Problem) -> Fix | None:
        """Looks for the object of a create that failed, so that it can be deleted."""
        specimen = self.specimen
        self.unaccounted = not specimen.stored.state and bool(
            self._reply or (isinstance(failure, Failure) and failure.uncertain)
        )
        if not specimen.entry.readable or specimen.call().stopping.is_set():
            return None
        for edit in self._edits() if self._reply and not isinstance(failure, Failure) else ():
            evidence = "With it, the reply names an object that reads back as it was written."
            if fix := specimen.try_edit(edit, evidence, partial(self._finds_object, edit)):
                return fix
        return None

    def _edits(self) -> Iterator[Edit]:
        specimen, reply = self.specimen, self._reply
        assert reply is not None
        bodies = [other.body for other in specimen.replies if isinstance(other.body, dict)]
        envelopes = (name for body in bodies for name, value in body.items() if isinstance(value, dict))
        for name in dict.fromkeys(envelopes):
            for place in (specimen.entry.place, self.request.place, *self._read_places()):
                yield Edit(place, {"select": expression_for((name,))})
        for attribute in specimen.revision.mapper.identity if not specimen.stored.state else ():
            if self.values[attribute.name] is None:
                if "location" in reply.headers:
                    yield Edit(self.request.place, {"capture": {attribute.name: _FROM_LOCATION}})
                for name in reply.object if isinstance(reply.object, dict) else ():
                    if name.lower().endswith(("id", "key", "slug")):
                        yield Edit(attribute.place, {"field": expression_for((name,))})

    def _read_places(self) -> list[Any]:
        return [request.place for request in self.specimen.entry.requests.get("read", ())[:1]]

    def _finds_object(self, edit: Edit, revision: Revision) -> bool:
        specimen, reply = self.specimen, self._reply
        assert reply is not None
        request = next(request for request in revision.entry.requests["create"] if not request.safe)
        data: Any = request.select.apply(reply.body) if request.select else reply.body
        told = revision.mapper.first_reader.read(data, {})
        for name, expression in request.capture:
            found = expression.evaluate({"response": reply.response})
            told[name] = revision.mapper.first_reader.captured(name, found, expression)
        values = fill_unknowns(revision.entry.attributes, self.planned, told)
        if not is_named(revision.mapper, values) or self._was_there(values):
            return False
        read = specimen.look(revision, values)
        # A field such as owner_id might name another object, which would differ from the reply somewhere.
        if "field" in edit.keys and not all(
            read.object.get(key, value) == value for key, value in data.items()
        ):
            return False
        return self._claim(values, specimen.values(read, revision), revision)

    def _claim(self, values: Object, found: Object, revision: Revision) -> bool:
        """Takes charge of the object if it has what the sample requires."""
        compared = [
            a
            for a in revision.entry.attributes
            if a.returned == "always" and not a.pinned and self.values[a.name] is not None
        ]
        matching = [a for a in compared if agrees(a, self.values[a.name], found[a.name])]
        if any(a.required and a not in matching for a in compared) or (compared and not matching):
            return False
        state = values | {
            name: value
            for name, value in found.items()
            if values[name] is None and not revision.entry.attribute(name).configurable
        }
        self.specimen.stored, self.unaccounted = Stored(state, Memory(revision.mapper).dump()), False
        return True

    def search(self) -> None:
        """Looks for an object that is unaccounted for: under its name, or as the one new item of the list."""
        specimen, revision = self.specimen, self.specimen.revision
        with suppress(Problem):
            values = self.values
            if self._earlier is not None:
                new = [item for key, item in self._listed().items() if key not in self._earlier]
                if len(new) != 1:
                    return
                values = values | {
                    k: v for k, v in identity_of(revision.mapper, new[0]).items() if v is not None
                }
            if specimen.entry.readable and is_named(revision.mapper, values):
                self._claim(values, specimen.values(specimen.look(values=values)), revision)


def _not_ours(specimen: Specimen, values: Object, how: str) -> Problem:
    name = import_id(specimen.revision.mapper, values)
    advice = "verify leaves such objects alone, also under `adopt`. Give the sample a name that is free."
    return Problem(f'The {specimen.entry.type_name} "{name}" was there before.', f"{how}. {advice}")
