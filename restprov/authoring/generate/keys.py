"""Which field of an object goes into a placeholder of its path.

A wrong choice could address somebody else's object, so where two fields could be meant, none is.
"""

import re

from restprov.authoring.generate.description.routes import Parameter
from restprov.authoring.generate.description.shapes import Shape
from restprov.authoring.generate.names import IDS, NAMES, snake_case, words

_NUMBERS = ("number", "index", "iid")


def placeholder_name(placeholder: Parameter, noun: str) -> str:
    """Return a placeholder's name in snake_case, with `id2` as `id` and `widgetname` as `widget_name`."""
    name = re.sub(r"(?<=id)_?\d$", "", snake_case(placeholder.name))
    last = words(noun)[-1]
    if name in (f"{last}name", f"{last}id") and name != "username":
        return f"{last}_{name.removeprefix(last)}"
    return name


def key_field(placeholder: Parameter, noun: str, shapes: list[Shape]) -> str | None:
    """Return the API's name for the field that most likely fills the placeholder, in any of the shapes."""
    fields = {
        name: shape.properties[field]
        for shape in reversed(shapes)
        for name, field in shape.spellings.items()
        if shape.properties[field].kind in ("string", "integer", "number", "any")
    }
    for name in (*_candidates(placeholder, noun, fields), *_with_same_example(placeholder, fields)):
        if name in fields and not (placeholder.shape.kind == "integer" and _is_text_only(name, fields[name])):
            return next(shape.spellings[name] for shape in shapes if name in shape.spellings)
    return None


def _with_same_example(placeholder: Parameter, fields: dict[str, Shape]) -> list[str]:
    """The one field whose example is the placeholder's own. A number may be the same by chance."""
    texts = [text for text in (*placeholder.examples, *placeholder.shape.examples) if isinstance(text, str)]
    found = [name for name, field in fields.items() if any(text in field.examples for text in texts)]
    return found if len(found) == 1 else []


def _is_text_only(name: str, field: Shape) -> bool:
    return field.kind == "string" and words(name)[-1] not in IDS


def _candidates(placeholder: Parameter, noun: str, fields: dict[str, Shape]) -> list[str]:
    """The names that the placeholder's field may have, the likeliest first."""
    name = placeholder_name(placeholder, noun)
    parts, thing = name.split("_"), words(noun)[-1]
    ids = [*IDS[:1], f"{noun}_id", f"{thing}_id", *IDS[1:]]
    names = [*NAMES[:1], f"{noun}_name", f"{thing}_name", f"new_{thing}_name"]
    if "or" in parts:
        either = name.split("_or_")
        return ids if "id" in parts else sorted(either, key=lambda one: words(one)[-1] not in IDS)
    endings = ["_".join(parts[start:]) for start in range(len(parts))]
    if parts[-1] in IDS or name in (f"{thing[:1]}id", f"{thing}id"):
        # In an external team, `team_id` is another object's, and `id` its own.
        shortened = [field for field in fields if field.endswith("_id") and f"{thing}_id".endswith(field)]
        said = f"_{snake_case(placeholder.description)}_"
        described = [field for field in fields if field.endswith(f"_{thing}_id") and f"_{field}_" in said]
        return [
            name,
            parts[-1],
            "id",
            *endings,
            *ids,
            *shortened,
            *(described if len(described) == 1 else ()),
        ]
    if parts[-1] in _NUMBERS:
        return [*endings, *_NUMBERS]
    if parts[-1] == "name":
        return [*endings, *names, *_qualified_names(placeholder, fields)]
    if name == "username":
        return [name, "user_name", "login", "name"]
    if parts[-1] != thing:
        return [*endings, f"{noun}_{name}"]
    # `/widgets/{widget}` doesn't say which field it means.
    said = next((word for word in words(placeholder.description) if word in (*IDS, *NAMES, *_NUMBERS)), "")
    if said in _NUMBERS or (
        not said and placeholder.shape.kind == "integer" and fields.keys() & set(_NUMBERS)
    ):
        return [said]
    has_text_id = "id" in fields and fields["id"].kind == "string"
    if said in IDS or placeholder.shape.kind == "integer" or (not said and has_text_id):
        return [said, *ids]
    return [name, said, *names, *NAMES, thing]


def _qualified_names(placeholder: Parameter, fields: dict[str, Shape]) -> list[str]:
    """A field such as `rule_name`, if the placeholder's description names it or no other is current."""
    found = [name for name in fields if name.endswith("_name") and name not in ("display_name", "full_name")]
    described = [name for name in found if name in snake_case(placeholder.description)]
    current = [name for name in found if not fields[name].deprecated]
    return next((names for names in (described, current) if len(names) == 1), [])
