"""IDs of things that the API only lists, for a sample that can't be made without one.

They are the only objects from before the run that a repair refers to. So they must be of a kind that a
reference doesn't change: an entry of a lookup table, such as a language, or the one parent that there is.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from inflection import singularize, underscore

from restprov.api.call import Call
from restprov.api.pages import Pager
from restprov.api.report import Report
from restprov.authoring.samples.draft import collected
from restprov.authoring.samples.references import shared_words
from restprov.authoring.samples.safety import first_write
from restprov.authoring.samples.values import is_valid
from restprov.authoring.verify.configurations import has_reference
from restprov.authoring.verify.results import StepDiagnostic
from restprov.authoring.verify.samples import Values
from restprov.authoring.verify.slots import Slot
from restprov.authoring.verify.trial import Trial
from restprov.mapping.language.template import Template
from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.model import Attribute, Entry
from restprov.values.diagnostics import Diagnostic
from restprov.values.paths import path_text

# What lookup tables list.
_TERMS = re.compile(
    r"category|type|kind|class|language|locale|country|currency|timezone|unit|format|region|location"
    r"|size|flavou?r|engine|status|state|priority|severity|level|tier|role|permission|privilege"
)
# What holds everything of a user, and so is no choice where there is only one.
_CONTAINERS = re.compile(r"project|workspace|space|org|organi[sz]ation|tenant|realm|environment|namespace")
_PARENTS = re.compile(rf"{_CONTAINERS.pattern}|account|server|cluster|instance")
_PEOPLE = ("user", "username", "person", "member", "owner", "customer", "profile")
_SUFFIX = re.compile(r"_(id|uuid|key|code|slug|name)$")
_KEYS = ("id", "uuid", "key", "code", "slug", "name")
_MOST_LISTS = 2
_MOST_ITEMS = 3
_LEAST_IN_SCOPE, _SHARE_IN_SCOPE = 5, 0.75


class Lookups:
    """Proposes values from the mapping's data sources, for one sample."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._offered: list[tuple[Slot, Any, Entry]] = []

    def values(self, slot: Slot, values: Values) -> Iterator[Any]:
        """Yield the keys of the first items of the lists that the attribute is named after."""
        attribute = slot.attribute
        name = singularize(attribute.name) if attribute.type.inner else attribute.name
        if name in _KEYS and slot.parent:
            name = f"{singularize(slot.parent.attribute.name)}_{name}"
        suffix, noun = _SUFFIX.search(name), _SUFFIX.sub("", name).rpartition("_")[2]
        most = self._most_items(attribute, noun, values)
        for source in islice(self._lists(noun), _MOST_LISTS if most else 0):
            items = self._items(source)
            for item in items if len(items) <= most else ():
                for key in _keys(item, source, noun, suffix[1] if suffix else ""):
                    if is_valid(attribute, value := collected(attribute.type, key)):
                        self._offered.append((slot, value, source))
                        yield value

    def notes(self, values: Values) -> Iterator[StepDiagnostic]:
        """Say which of the accepted values name something that verify didn't make."""
        for slot, value, source in self._offered:
            if slot.get(values) == value:
                name = path_text(slot.attribute.lineage)
                detail = f"{name} now names an item of the data source {source.type_name}, which was there."
                yield StepDiagnostic("create", self._trial.sample.place, detail, is_tip=True)

    def _most_items(self, attribute: Attribute, noun: str, values: Values) -> int:
        """Return how many items a list may give for the attribute to take one. With 0, it takes none."""
        if attribute.sensitive or attribute.type.kind == "map":
            return 0
        create = first_write(self._trial.revision.entry)
        names = [placeholder.attribute or "" for placeholder in create.path.placeholders]
        if attribute.name not in names:
            is_container = _CONTAINERS.fullmatch(noun) and not attribute.type.inner
            return _MOST_ITEMS if _TERMS.fullmatch(noun) else int(bool(is_container))
        is_under_ours = any(has_reference(values.get(name)) for name in names[: names.index(attribute.name)])
        if is_under_ours:
            return _MOST_ITEMS if _TERMS.fullmatch(noun) or noun == "environment" else 0
        # At the end of the path, it would be the object that is written.
        is_last = attribute.name == names[-1] and create.path.text.rstrip("/").endswith("}")
        is_scope = attribute.name == names[0] and self._is_scope(create.path) and noun not in _PEOPLE
        return int(bool(_PARENTS.fullmatch(noun) or is_scope) and not is_last)

    def _is_scope(self, path: Template) -> bool:
        """Whether nearly all resources lie below the path's first placeholder, as they do below a tenant."""
        starts = [first_write(one).path.parts[0] for one in self._trial.sample.references.resources.values()]
        return starts.count(path.parts[0]) >= max(_LEAST_IN_SCOPE, _SHARE_IN_SCOPE * len(starts))

    def _lists(self, noun: str) -> Iterator[Entry]:
        """Yield the data sources that list such things with no argument, the nearest first."""
        own, sources = self._trial.sample.resource, self._trial.sample.revision.data_sources
        provider = self._trial.revision.entry.type_name.removesuffix(own)
        names = [name.removeprefix(provider) for name in sources if singularize(name).endswith(noun)]
        for name in sorted(names, key=lambda name: (-shared_words(name, own), len(name))):
            source = sources[provider + name]
            reads = source.requests["read"]
            is_list = any(a.name == "items" and a.type.kind == "list" for a in source.attributes)
            if is_list and reads[0].safe and not any(a.required for a in source.attributes):
                yield source

    def _items(self, source: Entry) -> list[Any]:
        """Return the first few items of a list, which is fetched once in a run."""
        trial, listed = self._trial, self._trial.shared.listed
        if source.name not in listed:
            report, items = Report(), list[Any]()
            report.secrets = trial.secrets
            call = Call(trial.session, Mapper(source), report)
            scope = call.scope(dict.fromkeys(a.name for a in source.attributes))
            with suppress(Diagnostic):  # The sample's own refusal is what gets reported.
                items = [*islice(Pager(source.requests["read"][0], scope).items(call), _MOST_ITEMS)]
            listed[source.name] = items
        return listed[source.name]


def _keys(item: Any, source: Entry, noun: str, wanted: str) -> list[Any]:
    """Return the values by which an item may be named, that of the `wanted` key first."""
    if not isinstance(item, dict):
        return [item]
    shown = (field for field in item if field not in source.secret_fields)
    fields = {underscore(field).removeprefix(f"{noun}_"): item[field] for field in shown}
    return [fields[key] for key in dict.fromkeys((wanted, *_KEYS)) if type(fields.get(key)) in (int, str)]
