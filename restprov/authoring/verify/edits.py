"""Changes to a resource's mapping, made in memory so that they can be tried."""

from typing import Any, NamedTuple

from restprov.authoring.yaml_edits import one_line
from restprov.mapping.catalog import Lazy, Mapping
from restprov.mapping.compiler.requests import spell_out
from restprov.mapping.document import Document
from restprov.mapping.errors import MappingErrors
from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.model import Attribute, Entry
from restprov.mapping.source_location import SourceLocation, Steps
from restprov.values.documents import dig
from restprov.values.jsontext import dump_json, parse_json


class Edit(NamedTuple):
    """Sets keys of the resource, attribute or request at `place`."""

    place: SourceLocation
    keys: dict[str, Any]
    # It takes these keys away instead.
    removes: bool = False
    # Keys that the new ones would contradict.
    drops: tuple[str, ...] = ()

    @property
    def line(self) -> str:
        """The file and line of the edit's first key, or of the place that is to get it."""
        return str(self.place.at(next(iter(self.keys))))

    def __str__(self) -> str:
        owner = ".".join(str(step) for step in self.place.steps[1:] if step != "attributes")
        keys = one_line(self.keys)
        return f"remove `{keys}` from {owner}" if self.removes else f"give {owner} `{keys}`"


class Revision:
    """One version of a resource's mapping: as written, or with the edits tried so far.

    All share the parsed `documents`, in which messages look up their lines.
    """

    def __init__(self, mapping: Mapping, type_name: str, documents: list[Document]) -> None:
        self._mapping, self._documents = mapping, documents
        self.written: Entry = mapping.resources[type_name]
        # Adopting would write to an object that was there before.
        self.entry = self.written._replace(adopt=False)
        self.mapper = Mapper(self.entry)
        self.data: dict[str, Any] = parse_json(mapping.snapshot.sections["resources"][self.entry.name])
        # The session files list pages under a mapper's id(), so none may be freed while it lasts.
        self._edited: list[Revision] = []

    @property
    def may_hold_null(self) -> bool:
        """Whether a key can be set to null. In a file with `extends`, that removes the key."""
        return all(document.content for document in self._documents)

    @property
    def data_sources(self) -> Lazy[Entry]:
        """The data sources that the mapping defines. An edited revision has none."""
        return self._mapping.own_data_sources

    def edited(self, edit: Edit) -> "Revision | None":
        """Return a revision with the edit. None if it is invalid there, or changes nothing."""
        data = _changed(self.data, edit.place.steps[2:], edit)
        if data == self.data:
            return None
        errors = MappingErrors()
        snapshot = self._mapping.snapshot._replace(sections={"resources": {self.entry.name: dump_json(data)}})
        mapping = Mapping(snapshot, errors, self._documents)
        self._edited.append(revision := Revision(mapping, self.entry.type_name, self._documents))
        return None if errors.lines() else revision

    def keys_at(self, place: SourceLocation) -> dict[str, Any]:
        """Return the keys of the attribute at `place`."""
        keys = dig(self.data, tuple(map(str, place.steps[2:])))
        return {"type": keys} if isinstance(keys, str) else dict(keys)


def retyped(attribute: Attribute, type_: str) -> Edit:
    """Return the edit that gives an attribute another type, without the keys that went with the old."""
    return Edit(attribute.place, {"type": type_}, drops=("attributes", "validate", "compare", "key", "clear"))


def _changed(node: Any, steps: Steps, edit: Edit) -> Any:
    """Copy `node` with the edit at the end of `steps`, spelling out any shorthand on the way."""
    if not steps:
        gone = edit.keys.keys() if edit.removes else set(edit.drops)
        kept = {key: value for key, value in node.items() if key not in gone}
        return kept if edit.removes else kept | edit.keys
    step, rest = steps[0], steps[1:]
    if isinstance(step, int):
        return [*node[:step], _changed(spell_out(node[step]), rest, edit), *node[step + 1 :]]
    if step == "attributes":
        attribute = node[step].get(rest[0], {})
        spelled = {"type": attribute} if isinstance(attribute, str) else attribute
        return node | {step: node[step] | {rest[0]: _changed(spelled, rest[1:], edit)}}
    return node | {step: _changed(node[step] if rest else spell_out(node.get(step)), rest, edit)}
