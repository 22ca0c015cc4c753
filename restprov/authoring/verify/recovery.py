"""Finds the object of a create that failed, so that it can be tried further, or at least deleted."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from restprov.api.call import Call
from restprov.api.census import Census, scan
from restprov.api.errors import Gone, RequestError
from restprov.api.lookup import find_by_unique
from restprov.api.reply import Reply
from restprov.authoring.samples.safety import first_write
from restprov.authoring.verify.addressing import by_list, by_other_keys
from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.lists import case_edits
from restprov.authoring.verify.results import Fix
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.twin import Twin, parse_create_reply
from restprov.lifecycle.private_state import Baseline, Stored
from restprov.lifecycle.provenance import recover
from restprov.mapping.language.expression import field_path
from restprov.mapping.mapper.identity import identity_of, is_named
from restprov.mapping.mapper.pairing import agrees
from restprov.mapping.mapper.walk import Object, fill_unknowns
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import dig

_FROM_LOCATION = "split(response.headers.location, '/')[-1]"


class Recovery(NamedTuple):
    """Searches for the object of one failed create, without ever claiming one that existed before."""

    obj: TestObject
    planned: Object
    twin: Twin

    def values(self, returned: Object | None = None) -> Object:
        return fill_unknowns(self.obj.entry.attributes, self.planned, returned)

    def may_be_theirs(self, values: Object, revision: Revision) -> bool:
        """Whether the list had this object before, or the repeated create answered with it too."""
        call = self.obj.call(revision)
        is_listed = not is_named(revision.mapper, self.values()) and Census.of(call).has(call, values)
        return is_listed or self.twin.doubt(values, revision) is not None

    def fix(self, reply: Reply) -> Fix | None:
        """Find the edit under which the create's reply leads to the object."""
        evidence = "With it, the new object is found, and reads back as it was written."
        for edit in self._edits(reply):
            if fix := self.obj.try_edit(edit, evidence, partial(self._leads_to_object, reply, edit)):
                return fix
        return None

    def search(self, error: Diagnostic) -> bool:
        """Look under the sample's name, or for the list's one new item. Return whether that settles it.

        Finding nothing settles it only if the API has answered, since a write may still be on its way.
        """
        obj, values, call = self.obj, self.values(), self.obj.call()
        is_answered = (
            isinstance(error, RequestError) and error.reply is not None and error.reply.status == 500
        )
        try:
            if obj.entry.unique and not is_named(obj.revision.mapper, values):
                # Nothing had these values just before the create.
                values = find_by_unique(call, values, confirm=True)[0]
            elif not is_named(obj.revision.mapper, values):
                if not (recovered := recover(call, values, Diagnostic(""))):
                    return is_answered and self._has_nothing_new(call)
                values = recovered
            if self.twin.doubt(values, obj.revision) or not obj.entry.readable:
                return False
            return self._claim(obj.values(obj.read(values=values)), values, obj.revision)
        except Diagnostic as raised:
            return is_answered and isinstance(raised, Gone)

    def _has_nothing_new(self, call: Call) -> bool:
        census, values = Census.of(call), self.values()
        if not census.has_scanned(call, values):
            return False
        listed, is_whole = scan(call, values)
        return is_whole and all(census.has(call, one) for one in listed)

    def _edits(self, reply: Reply) -> Iterator[Edit]:
        obj, entry = self.obj, self.obj.entry
        create = first_write(entry).place
        places = [entry.place, create, *(read.place for read in entry.requests.get("read", ())[:1])]
        bodies = [other.body for other in obj.replies if isinstance(other.body, dict)]
        envelopes = (name for body in bodies for name, value in body.items() if isinstance(value, dict))
        for name in dict.fromkeys(envelopes):
            yield from (Edit(place, {"select": field_path((name,))}) for place in places)
        # A read may give only the one value that the object holds.
        bare = [other.body for other in obj.replies if other.request.safe and isinstance(other.body, str)]
        for attribute in (a for a in entry.attributes if not a.in_path and self.values()[a.name] in bare):
            if len(attribute.field) == 1:
                yield Edit(places[-1], {"select": f"{{{field_path(attribute.field)}: @}}"})
        if entry.found_in_list:
            yield from case_edits(obj)
        for attribute in obj.revision.mapper.identity:
            # A create may give the ID beside the envelope that a read has it in.
            if not attribute.configurable and dig(reply.body, attribute.field) is not None:
                yield Edit(
                    create, {"capture": {attribute.name: f"response.body.{field_path(attribute.field)}"}}
                )
            if obj.stored.state or self.values()[attribute.name] is not None:
                continue
            if "location" in reply.headers:
                yield Edit(create, {"capture": {attribute.name: _FROM_LOCATION}})
            for name in reply.object if isinstance(reply.object, dict) else ():
                if name.lower().endswith(("id", "key", "slug")):
                    yield Edit(attribute.place, {"field": field_path((name,))})
        yield from by_other_keys(obj.revision, obj.stored.state or {})
        yield from by_list(obj.revision) if obj.stored.state else ()

    def _leads_to_object(self, reply: Reply, edit: Edit, revision: Revision) -> bool:
        data, returned = parse_create_reply(reply, revision)
        values = self.values(returned)
        if not is_named(revision.mapper, values):
            return False
        # The provider may have found it as the list's one new item.
        known = self.obj.stored.state
        is_known = known and identity_of(revision.mapper, known) == identity_of(revision.mapper, values)
        if not (is_known and edit.keys.keys() & {"capture", "read"}) and self.may_be_theirs(values, revision):
            return False
        read = self.obj.read(revision, values)
        # A field such as owner_id might name another object, which would differ from the reply somewhere.
        if edit.keys.keys() & {"field", "read"} and not _is_same_object(data, read.object):
            return False
        return self._claim(self.obj.values(read, revision), values, revision)

    def _claim(self, found: Object, values: Object, revision: Revision) -> bool:
        """Takes charge of the object if it has what the sample requires."""
        wanted = self.values()
        compared = [
            a
            for a in revision.entry.attributes
            if a.returned == "always" and not a.in_path and wanted[a.name] is not None
        ]
        differing = [a for a in compared if not agrees(a, wanted[a.name], found[a.name])]
        if differing and (differing == compared or any(attribute.required for attribute in differing)):
            return False
        returned = found | {name: value for name, value in values.items() if value is not None}
        self.obj.stored = Stored(self.values(returned), Baseline(revision.mapper).dump())
        return True


def _is_same_object(returned: dict[str, Any], read: Any) -> bool:
    return isinstance(read, dict) and all(read.get(key, value) == value for key, value in returned.items())
