"""A user who edits one resource's configuration and its mapping, and does what errors ask."""

from tests.reliability.fields.api import KEY, Api, own_fields
from tests.reliability.fields.mappings import schema_of
from tests.reliability.fields.shape import Leaves
from tests.reliability.fields.values import Writer, within


class User:
    def __init__(self, name, script):
        self.name = name
        self.tenant = Api(script.mapping.update, script.habits)
        self.schema = schema_of(script.mapping)
        self.address = f"shop_{name}.{name}_a"
        self.wanted = {}  # as the API would hold it
        self.importing = False
        self._sent_password = None

    def remap(self, mapping):
        self.schema = schema_of(mapping)
        self.wanted = within(self.schema.configurable, self.wanted)

    def change(self, change, name, seed):
        """Edits a field of the configuration, or copies some of it from the API."""
        shape, writer = self.schema.configurable, Writer(seed, self.tenant.serial)
        if name not in shape.inner:
            return
        if change == "copy" and name in (found := self._found()):
            self.wanted = self.wanted | {name: writer.part_of(shape.inner[name], found[name])}
        else:
            self.wanted = writer.with_edit(shape, self.wanted, name)

    def take_over(self, how, seed, *, is_new):
        """Imports or adopts the object: a new one of someone else's, or the one that was in the state."""
        if is_new:
            self.wanted = self._found()
        if how.endswith("minimal"):
            self.wanted = {}
        elif how.endswith("a part"):
            self.wanted = Writer(seed, self.tenant.serial).part_of(self.schema.configurable, self._found())
        self.importing = how.startswith("import") or not self.schema.mapping.by_name
        self._sent_password = None

    def note_applied(self):
        self._sent_password = self.wanted.get("password")

    def configured(self):
        """The leaves that the configuration sets, with the mapping's defaults."""
        return Leaves(self.schema.fields(self.schema.configuration(self.wanted), defaults=True))

    def configuration(self):
        values, password = self.schema.configuration(self.wanted), self.wanted.get("password")
        if password and self.schema.role("password") == "write_only":
            values["password_version"] = int(password[1:])
            if password == self._sent_password and not self.schema.mapping.sends_whole:
                values["password"] = "not-to-be-sent"  # An ephemeral value is another at each run.
        return {self.address: values}

    def import_ids(self):
        return {self.address: KEY} if self.importing else {}

    def _found(self):
        found = own_fields(self.tenant.shown()) if self.tenant.things else {}
        return within(self.schema.configurable, found | {"password": None})
