"""Values that name another object: how they are written and read back, and which resource they point to."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from restprov.authoring.generate.description.routes import PLACEHOLDER, Route
from restprov.authoring.generate.description.shapes import SCALARS, Shape, list_of, plain_text
from restprov.authoring.generate.entries import Attribute, literal, object_of, path_to
from restprov.authoring.generate.names import IDS, NAMES, first_sentence, singular, snake_case, words
from restprov.authoring.generate.nearby import Nearby

_KEYS = (*IDS, "slug", *NAMES)
_CODES = ("code", "handle", "email")
_LINKS = ("href", "self", "self_link", "resource_uri")
_LINKED_TYPES = ("object_type", "resource_type", "entity_type")
# Some documents give each integer the limit of its type.
_LARGEST_ID = 2**31 - 1
_TAKES_AN_ID = re.compile(r"\baccepts (?:either )?(?:an?|the|its) (?:primary key|(?:numeric )?ID)\b")


def returned_as(field: str, written: Shape, holder: Shape) -> str | None:
    """The field of the read `holder` that gives a written one back: `owner_id` may come as `owner`."""
    readable, name = holder.readable, snake_case(field)
    if field in readable:
        return None if written.write_only else field
    stem, key = _split(name)
    others = [(name, written.kind), (f"is_{name}", "bool")]
    if key:
        others.append((f"{stem}s", "list") if written.kind == "list" else (stem, "object"))
    if _is_id(written.element if written.kind == "list" else written):
        others.append((f"{singular(name)}_ids" if written.kind == "list" else f"{name}_id", written.kind))
    for other, kind in others:
        found = holder.spellings.get(other, "")
        if found in readable and _without_null(readable[found]).kind == kind:
            return found
    return None


def _is_id(shape: Shape) -> bool:
    return shape.kind == "integer" or shape.format == "uuid"


def as_reference(attribute: Attribute, field: str, written: Shape, read: Shape, path: str) -> Shape | None:
    """If a value is read, at `path`, as an object that one scalar stands for, make the attribute that scalar.

    Returns its shape, or that of a list of them.
    """
    is_many = written.kind == read.kind == "list"
    one, target = (written.element, read.element) if is_many else (written, _without_null(read))
    if plain := _expandable(attribute, one, target, f"{path}[]" if is_many else path):
        return list_of(plain) if is_many else plain
    if target.kind != "object" or not (found := _scalar_for(field, one, target, written)):
        return None
    scalar, member = found
    attribute["read"] = f"{path}{'[]' if is_many else ''}.{path_to([member])}"
    if _is_linkage(one):
        members = {
            name: "@" if name == "id" else literal(part.values[0])
            for name, part in one.writable.items()
            if name == "id" or len(part.values) == 1
        }
        attribute["encode"] = f"{'[*].' if is_many else ''}{object_of(members)}"
    if member not in ("id", "value"):
        attribute.guess(f"it is the `{member}` of the object that the API gives back.")
    if member != "value":
        attribute.target = (target.name, member)
        if is_many and not written.flag("uniqueItems"):
            attribute["compare"] = "unordered"
    return scalar if not is_many else written if scalar is one else list_of(scalar)


def _expandable(attribute: Attribute, written: Shape, read: Shape, path: str) -> Shape | None:
    """If a read gives either an object's ID or all of it, make the attribute the ID, and return its shape."""
    forms = {variant.kind: variant for variant in reversed(read.variants)} if read.kind == "any" else {}
    target = forms.pop("object", Shape())
    key = next((name for name in (*IDS, singular(target.name)) if name in target.readable), None)
    if not key or len(forms) != 1 or not forms.keys() <= {"string", "integer"}:
        return None
    (plain,) = forms.values()
    if not {written.kind, *(variant.kind for variant in written.variants)} & {"string", "integer"}:
        return None
    if any(variant.required - {key} for variant in written.variants):
        return None  # A write may describe an object in full, which an ID can't stand for.
    is_many = path.endswith("[]")
    member = path_to([key])
    attribute["read"] = f"{path}.not_null({member}, @)" if is_many else f"not_null({path}.{member}, {path})"
    attribute.target = (target.name, key)
    if is_many:
        attribute["compare"] = "unordered"
    return plain


def _scalar_for(field: str, written: Shape, target: Shape, whole: Shape) -> tuple[Shape, str] | None:
    """The scalar that a write takes for `target`, and the field of `target` that it is."""
    members = {name: shape for name, shape in target.readable.items() if shape.kind in SCALARS}
    if _is_linkage(written) and (key := _scalar_id(written)) and ("id" in members or _scalar_id(target)):
        return key, "id"
    if written.kind == "object" and "id" in members:
        return (members["id"], "id") if _TAKES_AN_ID.search(" ".join(written.description.split())) else None
    for value in written.variants if written.kind == "any" else [written]:
        for member in _likely_members(field, value, whole, members) if value.kind in SCALARS else ():
            if member in members and members[member].kind == value.kind:
                return value, member
    return None


def _likely_members(field: str, value: Shape, whole: Shape, members: dict[str, Shape]) -> Iterator[str]:
    yield whole.member or _split(snake_case(field))[1]
    if value.kind != "string":
        yield from ("id", "value")
        return
    yield from (
        name for name in (*_KEYS, *_CODES) if name in members and _share_an_example(value, members[name])
    )
    said = [word.removesuffix("s") for word in words(first_sentence(whole.description or value.description))]
    yield from (word for word in said if word in (*_KEYS, *_CODES) and not value.values)
    # A text with a limit on its length and no format is no UUID.
    is_no_id = members.get("id", Shape()).format == "uuid" and value.keyword("maxLength") and not value.format
    yield from ("value", *(() if is_no_id else ["id"]), "slug", *NAMES, *_CODES, "id")


def _share_an_example(one: Shape, other: Shape) -> bool:
    return any(example in other.examples for example in one.examples)


def _is_linkage(shape: Shape) -> bool:
    """Whether it is only an object's `id`, perhaps beside a fixed `type` or a link to that object."""
    fields = shape.writable
    others = {snake_case(name) for name, part in fields.items() if name != "id" and len(part.values) != 1}
    # With nothing to say that it is a link, a `url` may be the value itself, as an image's is.
    redundant = {*_LINKS, *_LINKED_TYPES, *(() if others.isdisjoint(_LINKED_TYPES) else ("url", "uri"))}
    is_needed = not others.isdisjoint(map(snake_case, shape.required))
    has_link = not others or not others <= {*_LINKED_TYPES}
    return "id" in fields and bool(_scalar_id(shape)) and others <= redundant and has_link and not is_needed


def _scalar_id(shape: Shape) -> Shape | None:
    """The shape of an object's `id`. One that may be a number or a text is a text, which holds both."""
    key = shape.properties.get("id", Shape())
    if key.kind in ("string", "integer"):
        return key
    return plain_text() if {variant.kind for variant in key.variants} == {"string", "integer"} else None


def _without_null(shape: Shape) -> Shape:
    """The object of a union whose other members have no fields, which is how some documents say null."""
    kinds = sorted(variant.kind for variant in shape.variants) if shape.kind == "any" else []
    is_nullable = kinds in (["any", "object"], ["map", "object"])
    return next(variant for variant in shape.variants if variant.kind == "object") if is_nullable else shape


def _split(name: str) -> tuple[str, str]:
    """Split `site_id` or `site_ids` into `site` and `id`. Any other name has no second part."""
    stem, _, last = name.rpartition("_")
    key = last.removesuffix("s")
    return (stem, key) if stem and key in (*_KEYS, "code") else (name, "")


@dataclass(frozen=True)
class Referent:
    """A drafted resource, as others may refer to it, and as it may refer to them."""

    create: Route
    item: Route
    schema_name: str
    attributes: dict[str, Attribute]
    # The attribute in each placeholder of those two paths.
    create_placeholders: Sequence[str]
    item_placeholders: Sequence[str]


def link(referents: dict[str, Referent]) -> None:
    """Say in each parent's and foreign key's `validate` what it refers to, for `restprov samples`."""
    index = _Index(referents)
    for source in referents.values():
        parents = {name: position for position, name in enumerate(source.create_placeholders)}
        for name, attribute in source.attributes.items():
            if not attribute.is_configurable or "attributes" in attribute:
                continue
            found = index.parent(source, parents[name]) if name in parents else None
            if found := found or index.foreign_key(source, name, attribute):
                attribute.setdefault("validate", {})["$comment"] = f"refers to {found}"


class _Index:
    """Finds resources by their item's path or placeholders, their schema's name and their noun."""

    def __init__(self, referents: dict[str, Referent]) -> None:
        self._referents = referents
        self._by_path: dict[tuple[str, ...], list[str]] = {}
        self._by_placeholders: dict[tuple[str, ...], list[str]] = {}
        by_schema: dict[str, list[tuple[Route, str]]] = {}
        by_noun: dict[str, list[tuple[Route, str]]] = {}
        for name, referent in referents.items():
            if not referent.item.ends_in_placeholder or not _has_own_fields(referent):
                continue
            self._by_path.setdefault(referent.item.segments, []).append(name)
            if referent.item.segments[1:] == (PLACEHOLDER, PLACEHOLDER):
                self._by_placeholders.setdefault(tuple(referent.item.placeholders), []).append(name)
            by_schema.setdefault(snake_case(referent.schema_name), []).append((referent.create, name))
            by_noun.setdefault(referent.item.noun, []).append((referent.create, name))
        self._by_schema = {key: Nearby(found) for key, found in by_schema.items()}
        self._by_noun = {key: Nearby(found) for key, found in by_noun.items()}
        self._named = {
            key: Nearby(named)
            for key, found in by_noun.items()
            if (named := [(route, name) for route, name in found if _goes_by_name(referents[name])])
        }

    def parent(self, source: Referent, position: int) -> str | None:
        """The resource that a placeholder of the create's path leads to, with its attribute for that."""
        route = source.create
        for length in range(1, len(route.segments) + (route is not source.item)):
            if found := self._at(self._by_path.get(route.segments[:length], []), position):
                # The parent's own path may take another key: `/shops/{id}`, but `/shops/{shop_name}/hats`.
                parent, key = found.partition(".")[0], _split(source.create_placeholders[position])[1]
                own = self._referents[parent].attributes
                is_other = (
                    key in ("name", "slug") and "required" in own.get(key, ()) and found.endswith(".id")
                )
                return f"{parent}.{key}" if is_other else found
        # A key of two parts goes by the same names elsewhere, as in `/starred/{owner}/{repo}`.
        for start in range(max(position - 1, 0), position + 1):
            names = self._by_placeholders.get(tuple(route.placeholders[start : start + 2]), [])
            if route is source.item and (found := self._at(names, position - start)):
                return found
        return None

    def _at(self, names: list[str], position: int) -> str | None:
        """Where several resources make such an object, take one that is told all of its address."""
        referents = self._referents
        names = [name for name in names if position < len(referents[name].item_placeholders)]
        name = min(names, key=lambda name: (_computed_parents(referents[name]), len(name), name), default="")
        return f"{name}.{referents[name].item_placeholders[position]}" if name else None

    def foreign_key(self, source: Referent, name: str, attribute: Attribute) -> str | None:
        """The resource that an attribute names, with the attribute of it that has the same value."""
        in_path = name in source.create_placeholders
        is_own_key = name in source.item_placeholders[-1:] and _has_own_fields(source)
        if is_own_key and not (in_path and source.item.noun != "user" and _is_username(name, attribute)):
            return None
        if not (attribute.target or in_path) and _is_plain_value(source, name, attribute):
            return None
        kind = attribute["type"].removesuffix(")").rpartition("(")[2]
        noun = self._in_full(source, name) if attribute.target else name
        candidates, key = self._candidates(noun, attribute, in_path=in_path)
        names = candidates.around(source.create) if candidates else []
        # Only a schema tells that a value names another object of the same kind.
        others = [found for found in names if attribute.target or self._referents[found] is not source]
        for target in sorted(others, key=lambda target: self._distance(source, target)):
            referent = self._referents[target]
            own = referent.item_placeholders[-1]
            is_like_own = not key or any({key, own} <= {*group} for group in (IDS, NAMES))
            for member in (key, own if is_like_own else "", "" if key else "name"):
                found = referent.attributes.get(member)
                is_sure = member == key and (in_path or (attribute.target and kind == "string"))
                if found and (found["type"] == kind or is_sure):
                    return f"{target}.{member}"
        return None

    def _in_full(self, source: Referent, name: str) -> str:
        """What a field's name stands for in its object: a rack's `group` may be a `rack_group`."""
        own = words(source.item.noun)
        if name == "parent":
            return source.item.noun
        nouns = (
            "_".join([*own[:length], singular(name.removeprefix("parent_"))])
            for length in range(len(own), 0, -1)
        )
        # The `site` of a `user_site` is no `user_site`.
        return next((noun for noun in nouns if noun in self._by_noun and noun != source.item.noun), name)

    def _candidates(
        self, name: str, attribute: Attribute, *, in_path: bool
    ) -> tuple[Nearby[str] | None, str]:
        """The resources that an attribute may name, and their field that it is, if that is known."""
        stem, key = _split(name)
        said = words(attribute.get("description", ""))
        by_noun = _by_ending(self._by_noun, singular(stem))
        if attribute.target:
            schema_name, member = map(snake_case, attribute.target)
            return _by_ending(self._by_schema, schema_name) or by_noun, member
        rules = attribute.get("validate", {})
        written_as = rules.get("items", rules).get("format")
        if written_as == "uri" and not key:
            return by_noun, "url"
        if _is_username(name, attribute) and (in_path or name.endswith("s")):
            return self._by_noun.get("user"), ""
        if key or in_path:
            return by_noun, key
        if attribute["type"] == "list(string)" and "_" in name and singular(name) != name:
            # As in `allowed_teams`.
            return by_noun, ""
        if "integer" in attribute["type"] or written_as == "uuid" or "id" in said or "ids" in said:
            return self._by_noun.get(singular(stem)), "id"
        # A text that is called like a resource may be free, or be either its ID or its name. So it counts
        # only where an object needs it, and where the name is all that the resource goes by.
        is_needed = "required" in attribute or attribute["type"] == "set(string)"
        return self._named.get(singular(stem)) if is_needed and name not in NAMES else None, ""

    def _distance(self, source: Referent, name: str) -> tuple[int | str, ...]:
        target = self._referents[name]
        parents = set(target.create_placeholders)
        shared = len(parents & source.attributes.keys())
        return -source.create.shared_segments(target.create), len(parents) - shared, -shared, len(name), name


def _is_plain_value(source: Referent, name: str, attribute: Attribute) -> bool:
    """Whether it names no object of one kind, whatever it is called.

    A foreign key has neither listed values nor a range, and no `_type` beside it that says what it names.
    """
    rules = attribute.get("validate", {})
    rules = rules.get("items", rules)
    kind = source.attributes.get(f"{_split(name)[0]}_type") if name.endswith("_id") else None
    is_open = kind is not None and kind["type"] == "string" and "enum" not in kind.get("validate", {})
    is_amount = rules.get("minimum") == 0 and not _split(name)[1]
    return is_open or is_amount or "enum" in rules or rules.get("maximum", _LARGEST_ID) < _LARGEST_ID


def _is_username(name: str, attribute: Attribute) -> bool:
    return "username" in (words(name)[-1].removesuffix("s"), words(attribute.get("description", ""))[0])


def _has_own_fields(referent: Referent) -> bool:
    """Whether it is an object in its own right, where a membership only joins others."""
    return bool(referent.attributes.keys() - {*referent.create_placeholders})


def _goes_by_name(referent: Referent) -> bool:
    """Whether a name that the user chooses is all that it takes to find the object."""
    own, *others = reversed(referent.item_placeholders)
    return not others and "required" in referent.attributes[own]


def _computed_parents(referent: Referent) -> int:
    return sum(not referent.attributes[name].is_configurable for name in referent.item_placeholders[:-1])


def _by_ending(index: dict[str, Nearby[str]], name: str) -> Nearby[str] | None:
    """Look up the longest ending of a name, so that `brief_device_role` finds `device_role` before `role`."""
    parts = name.split("_")
    endings = ("_".join(parts[start:]) for start in range(len(parts)))
    return next((index[ending] for ending in endings if ending and ending in index), None)
