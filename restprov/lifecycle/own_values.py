"""A read never changes which object the state names."""

from restprov.api.call import Call
from restprov.api.errors import Elsewhere
from restprov.api.lookup import Found
from restprov.api.object_checks import is_same_name
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Attribute
from restprov.values.types import Value


def own_values(call: Call, values: Object, found: Found) -> Object:
    """What a read of `values` gave, under the IDs that it asked for.

    Another ID in the state would send the next update or delete to another object.
    """
    read = found.values(call)
    for attribute in call.mapper.identity:
        name, ours, told = attribute.name, values[attribute.name], read[attribute.name]
        if ours == told or ours is None or attribute.configurable or not attribute.stable:
            continue
        read[name] = ours
        if told is not None and not _may_be_one_id(call, attribute, ours, told):
            detail = (
                f'{found.reply} with another "{name}" than the one asked for. If the API has merged or '
                "renumbered the object, remove it from the state and import it. If updates give it a new "
                f'{name}, say "stable: false" at {attribute.place}.'
            )
            raise Elsewhere("The read gave another object", detail)
    return read


def _may_be_one_id(call: Call, attribute: Attribute, ours: Value, told: Value) -> bool:
    """A captured ID, such as a slug from a header, needn't be spelled as the object's own field is."""
    captured = (name for request in call.entry.requests["create"] for name, _ in request.capture)
    return is_same_name(attribute, ours, told) or attribute.name in captured
