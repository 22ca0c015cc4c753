"""Operations on JSON data, which never change their arguments."""

from collections.abc import Callable, Iterable
from typing import Any, Final

Field = tuple[str, ...]


class _Absent:
    def __repr__(self) -> str:
        return "(absent)"


# Stands for a key or an element that isn't there. Null can't, since it may be the value.
ABSENT: Final = _Absent()


def find_field(data: Any, field: Field) -> Any:
    """Like `dig`, but gives `ABSENT` for a field that isn't there."""
    holder = dig(data, field[:-1])
    return holder.get(field[-1], ABSENT) if type(holder) is dict else ABSENT


def nest(field: Field, value: Any) -> Any:
    """The object that has `value` at `field`."""
    for name in reversed(field):
        value = {name: value}
    return value


def is_blank(data: Any) -> bool:
    """Whether it holds nothing but empty values."""
    return all(map(is_blank, data.values())) if type(data) is dict else not data


def dig(data: Any, field: Field) -> Any:
    """Return the value under these nested keys, or None if there is none."""
    for name in field:
        if type(data) is not dict:
            return None
        data = data.get(name)
    return data


def deep_merge(*objects: dict[str, Any] | None) -> dict[str, Any]:
    """Merge objects, and those inside them. For any other value, the later one wins."""
    merged: dict[str, Any] = {}
    for source in objects:
        for name, value in (source or {}).items():
            both = type(value) is dict and type(merged.get(name)) is dict
            merged[name] = deep_merge(merged[name], value) if both else value
    return merged


def without(data: dict[str, Any], fields: Iterable[Field]) -> dict[str, Any]:
    """Copy `data` without these fields, and without any object that held nothing else."""
    kept = dict(data)
    for name, *rest in fields:
        if not rest:
            kept.pop(name, None)
        elif type(kept.get(name)) is dict and kept[name]:
            kept[name] = without(kept[name], [tuple(rest)])
            if not kept[name]:
                del kept[name]
    return kept


def map_scalars(data: Any, change: Callable[[Any], Any]) -> Any:
    """Copy JSON data with `change` applied to each value that is no object or array."""
    if isinstance(data, dict):
        return {key: map_scalars(item, change) for key, item in data.items()}
    if isinstance(data, list):
        return [map_scalars(item, change) for item in data]
    return change(data)
