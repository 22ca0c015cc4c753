"""A plan in the API's terms. The checks judge by this and by the model API, and by nothing else."""

from restprov.values.types import UNKNOWN
from tests.reliability.fields.api import own_fields
from tests.reliability.fields.mappings import DOCUMENTS
from tests.reliability.fields.shape import Leaves, default_at, field_at, in_order_of, lineage, place_of


class Change:
    def __init__(self, user, history, planned):
        self.api, self.schema, self.history = user.tenant, user.schema, history
        self.action = planned.action
        self.before = Leaves(self.schema.fields(planned.before))
        self.after = Leaves(self.schema.fields(planned.after))
        self.configured = user.configured()
        self.at_plan = self.api.leaves
        self.readable = Leaves(own_fields(self.api.shown()) if self.api.things else {})
        self.said = []  # its apply's diagnostics
        self.struck = []  # the kinds of fault that its apply met
        # A write-only value shows as its version.
        if self.schema.role("password") == "write_only" and "password" in self.configured:
            self.after["password"] = self.configured["password"]
            if (planned.before or {}).get("password_version") == planned.after["password_version"]:
                self.before["password"] = self.configured["password"]

    @property
    def is_unfinished(self):
        """Whether the second PATCH, for a removed key, may have failed alone. That gives only a warning."""
        return bool(self.said and self.api.writes and (self.struck or self.api.refusals))

    def same(self, one, other):
        """Whether a value of Terraform's stands for one of the API's, which may have another type or case."""
        if self.api.habits.empties == "omitted" and not one and not other:
            return True
        return str(one).lower() == str(other).lower()

    def holds(self, configured, found):
        return self.same(configured, found) or (found is None and not configured)

    def unmet(self, leaves):
        """Each way in which these leaves aren't as configured."""
        for path, value in self.configured.items():
            if not self.holds(value, leaves.get(path)):
                yield f"{path} is {leaves.get(path)!r}, not {value!r}"
        for path, wanted in self.configured.lists.items():
            found = leaves.lists.get(path, [])
            found = in_order_of(found, wanted) if self.schema.is_shared(path) else found
            if found != wanted if self.schema.is_ordered(path) else sorted(found) != sorted(wanted):
                yield f"{path} has {found}, not {wanted}"

    def removes(self, path):
        """Whether the plan shows this leaf, element or container going."""
        if not self.before.has(path) or self.after.has(path) or not self.schema.attribute(path):
            return False
        return not any(self.after.get(outer) is UNKNOWN for outer in lineage(path))

    def defaults_unset(self):
        """The paths that the configuration had set to the API's own default, and no longer sets."""
        unset = (path for path in self.before if self.history.was_set(path) and self.removes(path))
        return {path for path in unset if self.same(self.before[path], default_at(path))}

    def is_readable(self, path):
        return bool(self.schema.attribute(path)) and field_at(path).trait != "secret"

    def is_in_document(self, path):
        attribute = self.schema.attribute(path)
        return bool(attribute) and attribute.type in DOCUMENTS

    def is_in_one_value(self, path, leaves):
        """Whether it is in a document's list that has its planned length in these leaves.

        Such a list is often one value, such as a command, so it pairs by position even where it is shared.
        """
        lists = filter(self.is_in_document, lineage(path))
        return any(0 < len(leaves.lists.get(o, ())) == len(self.after.lists.get(o, ())) for o in lists)

    def is_left_to_the_api(self, path):
        """Whether it is, or lies in, a computed attribute that is unset."""
        places = {a.place for a in self.schema.chain(path) if a.role in ("computed", "chosen")}
        unset = (outer for outer in lineage(path) if outer[-1] not in "]}" and not self.configured.has(outer))
        return any(place_of(outer) in places for outer in unset)

    def is_left_to_others(self, path):
        """Whether it is, or lies in, a part of a shared collection that no apply of ours has set."""
        for place in self.schema.supersets(path):
            collection, *inside = (outer for outer in lineage(path) if place in lineage(place_of(outer)))
            part = path if self.is_in_document(collection) or not inside else inside[0]
            if not self.history.was_set(part):
                return True
        return False
