"""Random attributes, configurations for them, and what an API might make of those."""

import json
from decimal import Decimal

from restprov.values.types import UNKNOWN

SCALARS = {
    "string": ["", "a", "A", "b", "caf\u00e9"],
    "integer": [0, 1, -7, 2**70],
    "number": [0, Decimal("0.1"), Decimal("2.5"), 3],
    "bool": [False, True],
    "json": ['{"a": 1}', "[1, 2]", '"x"'],
    "dynamic": ["x", 1, {"a": [1, "b"]}, [True]],
}


def attributes(rng, depth=0, in_collection=False):
    return {f"a{index}": _attribute(rng, depth, in_collection) for index in range(rng.randint(1, 4))}


def _attribute(rng, depth, in_collection):
    collection = rng.choice([None, None, "list", "set", "map"])
    kinds = [kind for kind in SCALARS if kind != "dynamic" or not (collection or in_collection)]
    kind = "object" if depth < 3 and rng.random() < 0.4 else rng.choice(kinds)
    spec = {"type": f"{collection}({kind})" if collection else kind}
    if kind == "object":
        spec["attributes"] = attributes(rng, depth + 1, in_collection or bool(collection))
    spec |= rng.choice(
        [{}, {}, {}, {"required": True}, {"computed": True}, {"optional": True, "computed": True}]
    )
    if (
        spec.keys() == {"type"}
        and not collection
        and kind in ("string", "integer", "bool")
        and rng.random() < 0.3
    ):
        spec["default"] = rng.choice(SCALARS[kind])
    if spec.get("computed") and rng.random() < 0.3:
        spec["stable"] = True
    if is_configurable(spec):
        spec |= rng.choice([*[{}] * 12, {"force_new": True}, {"returned": "never"}, {"compare": "echo"}])
        if rng.random() < 0.3 and kind == "string" and "compare" not in spec:
            spec["compare"] = "case_insensitive"
    return spec


def is_configurable(spec):
    return spec.get("optional") or not spec.get("computed")


def _shape(spec):
    collection, _, kind = spec["type"].rstrip(")").rpartition("(")
    return collection, kind


def _value(rng, spec, make_object, unknowns=0.0):
    collection, kind = _shape(spec)

    def one():
        if rng.random() < unknowns:
            return UNKNOWN
        return make_object(spec["attributes"]) if kind == "object" else rng.choice(SCALARS[kind])

    if not collection or rng.random() < unknowns:
        return UNKNOWN if collection else one()
    items = [one() for _ in range(rng.randint(0, 3))]
    if collection == "map":
        return dict(zip("xyz", items, strict=False))
    return [item for i, item in enumerate(items) if collection == "list" or item not in items[:i]]


def configuration(rng, specs, unknowns=0.0):
    return {
        name: _value(rng, spec, lambda inner: configuration(rng, inner, unknowns), unknowns)
        if is_configurable(spec) and (spec.get("required") or rng.random() < 0.6)
        else None
        for name, spec in specs.items()
    }


def edited(rng, specs, config, unknowns=0.0):
    other = configuration(rng, specs, unknowns)
    return {name: other[name] if rng.random() < 0.4 else value for name, value in config.items()}


def anything(rng, specs):
    """An object of the right types that may have nothing to do with what was sent."""
    chosen = (name for name in specs if rng.random() < 0.7)
    return {name: _value(rng, specs[name], lambda inner: anything(rng, inner)) for name in chosen}


def kept_faithfully(rng, specs, sent):
    """What a correct API stores: it fills gaps, reorders sets, leaves out empty values and folds case."""
    stored = {}
    for name, spec in specs.items():
        collection, kind = _shape(spec)
        value = sent.get(name)
        if value is None:
            # The same at each write, as a default is, and a stable value.
            steady = type(rng)(json.dumps(spec))
            value = anything(steady, {name: spec}).get(name) if kind != "json" else None
        else:
            items = value if collection == "map" else dict(enumerate(value if collection else [value]))
            items = {key: _element(rng, spec, item) for key, item in items.items()}
            value = items if collection == "map" else list(items.values()) if collection else items[0]
            if collection == "set":
                rng.shuffle(value)
        if spec.get("returned") != "never" and (value or kind in ("json", "dynamic") or rng.random() < 0.5):
            stored[name] = value
    return stored


def _element(rng, spec, item):
    if "attributes" in spec:
        return kept_faithfully(rng, spec["attributes"], item)
    return item.upper() if spec.get("compare") == "case_insensitive" else item


def hcl(value):
    if isinstance(value, dict):
        return (
            "{" + ", ".join(f"{key} = {hcl(item)}" for key, item in value.items() if item is not None) + "}"
        )
    if isinstance(value, list):
        return f"[{', '.join(map(hcl, value))}]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value)
