"""Whether the API's JSON data holds what was wanted. It may always leave out what is empty."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from restprov.values.equality import canonical, is_empty
from restprov.values.types import DYNAMIC, Type

# The keys on the way to a scalar, then its text.
_Leaf = tuple[str, ...]


def covers(type_: Type, wanted: Any, found: Any, *, superset: bool) -> bool:
    """With `superset`, it may have further keys and elements."""
    if found is None:
        return is_empty(wanted)
    members = dict(type_.members)
    if isinstance(wanted, dict) and isinstance(found, dict):
        if not superset and any(found[name] is not None for name in found.keys() - wanted.keys()):
            return False
        return all(
            covers(members.get(name, type_.element), item, found.get(name), superset=superset)
            for name, item in wanted.items()
        )
    if isinstance(wanted, list) and isinstance(found, list):
        if superset:
            return _has_each(type_.element, wanted, found)
        if type_.kind != "set" and len(wanted) == len(found):
            return all(
                covers(members.get(str(index), type_.element), item, found[index], superset=False)
                for index, item in enumerate(wanted)
            )
    return canonical(type_, wanted) == canonical(type_, found)


def _has_each(element: Type, wanted: list[Any], found: list[Any]) -> bool:
    present = {canonical(element, item) for item in found}
    missing = [item for item in wanted if canonical(element, item) not in present]
    if not all(isinstance(item, dict | list) for item in missing):
        return False
    holders: dict[_Leaf, list[Any]] = defaultdict(list)
    for item in found if missing else ():
        for leaf in set(_leaves(item)):
            holders[leaf].append(item)
    for item in missing:
        # Only the elements that have its rarest scalar can hold it.
        candidates = min((holders[leaf] for leaf in _leaves(item)), key=len, default=found)
        if not any(covers(element, item, candidate, superset=True) for candidate in candidates):
            return False
    return True


def _leaves(data: Any, keys: tuple[str, ...] = ()) -> Iterator[_Leaf]:
    """The scalars that a reply can't leave out."""
    if isinstance(data, dict):
        for key, item in data.items():
            yield from _leaves(item, (*keys, key))
    elif isinstance(data, list):
        for item in data:
            yield from _leaves(item, keys)
    elif not is_empty(data):
        yield (*keys, canonical(DYNAMIC, data))
