"""Values as the CLI writes them into a state file. The provider only ever reads that form."""

from restprov.values.jsontext import dump_json
from restprov.values.types import Dynamic, type_to_wire


def to_json(value):
    """JSON has no unknowns, so `value` must be wholly known."""
    return dump_json(_data(value)).encode()


def _data(value):
    if isinstance(value, Dynamic):
        return {"value": _data(value.value), "type": type_to_wire(value.type)}
    if isinstance(value, dict):
        return {name: _data(item) for name, item in value.items()}
    return [_data(item) for item in value] if isinstance(value, list) else value
