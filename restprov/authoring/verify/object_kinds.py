"""Values for an attribute that names a kind of object, such as `owner_type: shop.pricelist`."""

import re
from collections.abc import Iterator
from typing import Any

from inflection import camelize, singularize

from restprov.authoring.samples.draft import collected
from restprov.authoring.samples.references import names_kind
from restprov.authoring.verify.samples import Sample
from restprov.authoring.verify.slots import Slot
from restprov.authoring.verify.trial import Trial
from restprov.mapping.model import Entry

_MOST_KINDS = 45
_ASKS_FOR_KIND = re.compile(r"(?i)\bmodel([ _]name|>)|content type: \w+\.\w")


def kind_and_id(slot: Slot, siblings: list[Slot], refusal: str) -> tuple[Slot, Slot | None] | None:
    """Recognize a reference to an object of any kind: `owner_type`, and mostly `owner_id` beside it."""
    if not (found := re.fullmatch(r"(\w+)_(types?|id)", slot.attribute.name)) or slot.is_key:
        return None
    beside = {other.attribute.name: other for other in siblings if other.steps[:-1] == slot.steps[:-1]}
    stem = found[1].removesuffix("_content").removesuffix("_object")
    # A `content_type` says what a bare `object_id` names.
    kind_names = (f"{found[1]}_type", found[1].removesuffix("object") + "content_type")
    kind = slot if found[2] != "id" else next(filter(None, map(beside.get, kind_names)), None)
    id_names = (f"{found[1]}_id", f"{stem}_object_id", *["object_id"] * (found[1] == "content"))
    identifier = next(filter(None, map(beside.get, id_names)), None)
    if kind is slot and _ASKS_FOR_KIND.search(refusal):
        return kind, identifier
    is_said = identifier or found[1].endswith(("object", "resource", "model"))
    is_kind = kind and (names_kind(kind.attribute) or (identifier and kind.attribute.name == "content_type"))
    return (kind, identifier) if kind and is_kind and is_said else None


def kinds_of_object(
    trial: Trial, made: list[Sample], kind: Slot, identifier: Slot | None, refusal: str
) -> Iterator[list[tuple[Slot, Any]]]:
    """Yield the kinds of earlier samples, as frameworks spell them: `shop.pricelist` or `PriceList`.

    A list of kinds mostly says which objects may use this one, so it first gets all that refer to it.
    """
    if kind.attribute.type.inner and (users := _users(trial)):
        yield [(kind, [_spellings(entry)[0] for entry in users])]
    words = set(re.findall("[a-z]+", f"{trial.sample.resource} {kind.attribute.name} {refusal}".lower()))
    uses = [name for sample in trial.shared.samples.values() for name in sample.needs]
    # With no ID to give, the object needn't be there.
    known = made if identifier else [*made, *trial.shared.samples.values()]
    by_resource = {s.resource: s for s in reversed(known) if len(s.revision.entry.identity) == 1}
    # With no ID it applies to all objects of a kind, as a rule does, so a kind that few use is the safest.
    order = -1 if identifier else 1
    ranked = sorted(
        by_resource.values(),
        key=lambda s: (s not in made, s.resource.rpartition("_")[2] not in words, order * uses.count(s.name)),
    )
    spelled = [(s, _spellings(s.revision.entry)[0]) for s in ranked[:_MOST_KINDS]]
    spelled[3:3] = [(s, other) for s in ranked[:1] for other in _spellings(s.revision.entry)[1:]]
    for sample, name in spelled:
        reference = f"{{{sample.name}.{sample.revision.entry.identity[0]}}}"
        yield [
            (kind, collected(kind.attribute.type, name)),
            *([(identifier, reference)] if identifier else []),
        ]


def _users(trial: Trial) -> list[Entry]:
    """Return the resources that refer to the trial's, or to what it is the type of."""
    references, own = trial.sample.references, trial.sample.resource
    names = {own, own.removesuffix("_type")}

    def refers(entry: Entry) -> bool:
        found = (references.of(entry, a) for a in entry.attributes if a.configurable)
        return any(one and one.resource in names for one in found)

    return [*filter(refers, references.resources.values())][:_MOST_KINDS]


def _spellings(entry: Entry) -> list[str]:
    path = entry.requests["create"][0].path.text
    *groups, name = ["", *(part for part in path.split("/") if re.fullmatch(r"[\w-]+", part))]
    group, name = groups[-1].replace("-", "_") if groups else "", singularize(name.replace("-", "_"))
    return [f"{group}.{name.replace('_', '')}", camelize(name), name]
