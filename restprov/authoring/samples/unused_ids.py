"""Keeps made-up numbers away from the IDs of real objects.

A document may give a foreign key any type, or none. A small number there, also in a text, is the ID of
somebody's object, which the write may move under the sample's, and its delete then take along.
"""

import re
from typing import Any

from inflection import underscore

from restprov.authoring.samples.references import LOOKS_LIKE_ID, is_quantity, looks_like_id, value_rules
from restprov.authoring.samples.texts import choices, kinds_named
from restprov.mapping.model import Attribute
from restprov.mapping.sources import as_list

# IDs that no server has reached, for a reference to something that the mapping lacks.
_UNUSED_IDS = range(2_147_000_000, 2**31 - 1)
NOT_FOUND = re.compile(r"(?i)not (exist|found)|n't exist|no such|unknown")
_ASKS_FOR_ID = re.compile(r"(?i)\b(ids?|pk|primary key)\b")
_OUT_OF_RANGE = re.compile(
    r"(?i)less than|at most|too (large|big|high)|max|between|range|exceed|one of\W+\d|<=|quantit"
)


def unused_id(number: int) -> int:
    """Return an ID that no object has. Each number gives another, since the API may want it to be unique."""
    return _UNUSED_IDS[number % len(_UNUSED_IDS)]


def is_unused_id(data: Any) -> bool:
    return isinstance(data, int) and data in _UNUSED_IDS


def shows_quantity(refusal: str) -> bool:
    """Whether a refusal of a value speaks of its limits, and of no missing object."""
    return bool(_OUT_OF_RANGE.search(refusal)) and not NOT_FOUND.search(refusal)


def out_of_reach(attribute: Attribute, data: Any, refusal: str = "") -> Any:
    """Return a made-up value, with an unused ID in place of each number that might name an object."""
    if not {"enum", "const"}.isdisjoint(value_rules(attribute)):
        return data
    return _moved(data, is_id=looks_like_id(attribute) or not _holds_no_id(attribute, data, refusal))


def _holds_no_id(attribute: Attribute, data: Any, refusal: str) -> bool:
    if attribute.type.innermost.kind not in ("integer", "number"):
        if _ASKS_FOR_ID.search(refusal):
            return False
        listed = choices(refusal) + choices(attribute.description)
        if kinds_named(attribute.name) or any(str(one) in listed for one in as_list(data)):
            return True
    return is_quantity(attribute) or shows_quantity(refusal)


def _moved(data: Any, *, is_id: bool) -> Any:
    """Replace the small numbers, if they are IDs. In a document, each key's name says whether they are."""
    if isinstance(data, dict):
        return {
            key: _moved(item, is_id=bool(LOOKS_LIKE_ID.search(underscore(key)))) for key, item in data.items()
        }
    if isinstance(data, list):
        return [_moved(item, is_id=is_id) for item in data]
    is_number = type(data) is int or (isinstance(data, str) and re.fullmatch(r"[0-9]{1,10}", data))
    if is_id and is_number and 0 <= int(data) < _UNUSED_IDS.start:
        return type(data)(unused_id(int(data)))
    return data
