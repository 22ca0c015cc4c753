"""Derives an item's path from its collection's, and the other way round."""

from restprov.mapping.language.expression import Expression
from restprov.mapping.language.template import Placeholder, Template

Parts = list[str | Placeholder]


def ends_in_placeholder(template: Template) -> bool:
    """Whether a path names one item. A slash or a fixed query may follow, as in `/widgets/{name}?v=2`."""
    path, query = _split(template)
    return any(isinstance(part, Placeholder) for part in (*_trimmed(path)[-1:], *query[-1:]))


def item_path(collection: Template) -> Template:
    path, query = _split(collection)
    # An API that ends its collection with a slash ends its items with one too.
    ending = ["/"] if _trimmed(path) and _trimmed(path) != path else []
    placeholder = Placeholder(Expression("self.id", collection.place), keeps_slashes=False)
    return _joined([*_trimmed(path), "/", placeholder, *ending, *query], collection)


def parent_path(item: Template) -> Template:
    path, query = _split(item)
    if not any(isinstance(part, Placeholder) for part in _trimmed(path)[-1:]):
        # The item is named by the query's last parameter.
        *kept, name, _ = query
        earlier = name.rpartition("&")[0] if isinstance(name, str) else ""
        return _joined([*path, *kept, earlier], item)
    parent = _trimmed(path)[:-1]
    return _joined([*(_trimmed(parent) if _trimmed(path) == path else parent), *query], item)


def _split(template: Template) -> tuple[Parts, Parts]:
    """The path, and the query with its question mark."""
    parts = list(template.parts)
    for index, part in enumerate(parts):
        if isinstance(part, str) and "?" in part:
            path, mark, query = part.partition("?")
            return [*parts[:index], *filter(None, [path])], [mark + query, *parts[index + 1 :]]
    return parts, []


def _trimmed(path: Parts) -> Parts:
    if not path or isinstance(last := path[-1], Placeholder):
        return path
    return [*path[:-1], *filter(None, [last.rstrip("/")])]


def _joined(parts: Parts, source: Template) -> Template:
    text = "".join(part if isinstance(part, str) else _placeholder_text(part) for part in parts)
    return Template(text, tuple(filter(None, parts)), source.place)


def _placeholder_text(placeholder: Placeholder) -> str:
    opening = "{+" if placeholder.keeps_slashes else "{"
    return opening + placeholder.expression.text.removeprefix("self.") + "}"
