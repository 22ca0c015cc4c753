"""DynamicValue, for random types and values."""

import json
import random
from contextlib import suppress
from decimal import Decimal

import msgpack
import pytest

from restprov.values.codec import Codec, to_msgpack
from restprov.values.equality import canonical, equal
from restprov.values.types import (
    DYNAMIC,
    NUMBER,
    UNKNOWN,
    Dynamic,
    Type,
    has_unknown,
    type_from_wire,
    type_to_wire,
)
from tests.support.state_json import to_json

NAMES = ["a", "b", "type", "value", "é", "0", ""]
# Not null, and for a string the prefix "a".
REFINED = msgpack.ExtType(12, msgpack.packb({1: False, 2: "a"}))


def random_type(chance, depth=3, dynamic=True):
    kinds = ["string", "number", "bool", *["dynamic"] * dynamic]
    kind = chance.choice(kinds + ["list", "set", "map", "object", "object", "tuple"] * bool(depth))
    if kind in ("list", "set", "map"):
        return Type(kind, random_type(chance, depth - 1, dynamic=False))
    count = chance.randint(0, 3) if kind in ("object", "tuple") else 0
    names = chance.sample(NAMES, count) if kind == "object" else map(str, range(count))
    return Type(kind, None, tuple((name, random_type(chance, depth - 1, dynamic)) for name in names))


def random_number(chance):
    whole = chance.choice([0, 2**31, 2**53, 2**63, 2**64, 10**30]) * chance.choice([1, -1]) + chance.randint(
        -2, 2
    )
    return chance.choice([whole, Decimal(f"{whole}.{chance.randrange(10**25)}1"), Decimal("1e-40")])


def random_value(chance, type_, unknowns):
    if chance.random() < 0.15:
        return chance.choice([None, UNKNOWN]) if unknowns else None
    if type_.kind == "dynamic":
        inner = random_type(chance, 2, dynamic=False)
        return Dynamic(inner, random_value(chance, inner, unknowns))
    if type_.inner:
        members = [(name, type_.inner) for name in chance.sample(NAMES, chance.randint(0, 3))]
    else:
        members = type_.members
    values = {name: random_value(chance, member, unknowns) for name, member in members}
    scalars = {"string": chance.choice([*NAMES, "0.1", "🛒\0"]), "bool": chance.random() < 0.5}
    if type_.kind in ("list", "set", "tuple"):
        return list(values.values())
    return random_number(chance) if type_.kind == "number" else scalars.get(type_.kind, values)


def samples(count, *, unknowns):
    chance = random.Random(1)
    for _ in range(count):
        type_ = random_type(chance)
        yield chance, type_, random_value(chance, type_, unknowns)


def refined(data):
    if isinstance(data, dict):
        return {name: refined(item) for name, item in data.items()}
    if isinstance(data, list):
        return [refined(item) for item in data]
    return REFINED if isinstance(data, msgpack.ExtType) else data


def test_messagepack_round_trips_with_plain_and_refined_unknowns_at_any_depth():
    with_unknowns = 0
    for _, type_, value in samples(2000, unknowns=True):
        packed = to_msgpack(value)
        assert repr(Codec(type_).from_msgpack(packed)) == repr(value)
        assert repr(Codec(type_).from_msgpack(msgpack.packb(refined(msgpack.unpackb(packed))))) == repr(value)
        with_unknowns += has_unknown(value)
    assert with_unknowns > 200


def test_json_and_the_notation_of_types_round_trip():
    for _, type_, value in samples(2000, unknowns=False):
        assert repr(Codec(type_).from_json(to_json(value))) == repr(value)
        assert type_from_wire(json.loads(json.dumps(type_to_wire(type_)))) == type_


def test_equality_and_canonical_text_agree_with_a_plain_comparison_where_there_is_no_set():
    for chance, type_, value in samples(2000, unknowns=False):
        other = random_value(chance, type_, False)
        if "set" not in repr((type_, value, other)) and "dynamic" not in repr(type_):
            assert (
                equal(type_, value, other)
                == (canonical(type_, value) == canonical(type_, other))
                == (value == other)
            )


@pytest.mark.parametrize(
    ("wire", "number"),
    [
        ("0.1", Decimal("0.1")),
        (0.1, Decimal("0.1")),
        (0.5, Decimal("0.5")),
        (2.0**70, 2**70),
        (9007199254740993, 9007199254740993),
        ("1e30", 10**30),
        (float("inf"), Decimal("Infinity")),
    ],
)
def test_every_form_of_a_number_is_read_exactly(wire, number):
    assert repr(Codec(NUMBER).from_msgpack(msgpack.packb(wire))) == repr(number)


def test_the_wire_has_terraforms_forms():
    assert msgpack.unpackb(to_msgpack([Decimal("0.10"), 10**30, 5])) == ["0.1", "1" + "0" * 30, 5]
    assert to_msgpack(UNKNOWN) == b"\xd4\0\0"
    assert msgpack.unpackb(to_msgpack(Dynamic(Type("list", NUMBER), [1]))) == [b'["list","number"]', [1]]
    assert to_json(Dynamic(NUMBER, 1)) == b'{"value":1,"type":"number"}'


def test_damaged_input_raises_only_value_errors():
    decoded = 0
    for chance, type_, value in samples(4000, unknowns=False):
        codec = Codec(chance.choice([type_, type_, random_type(chance)]))
        for data, decode in ((to_msgpack(value), codec.from_msgpack), (to_json(value), codec.from_json)):
            at = chance.randrange(len(data))
            with suppress(ValueError):
                decode(data[:at] + chance.randbytes(chance.randint(0, 1)) + data[at + chance.randint(0, 1) :])
                decoded += 1
    assert 1000 < decoded < 7000


@pytest.mark.parametrize(
    "data", [b"\x91" * 100_000, b"\xdd\xff\xff\xff\xff", msgpack.packb([b'"number"', "1e999999999"])]
)
def test_input_that_would_take_all_memory_is_refused(data):
    with pytest.raises(ValueError):
        Codec(DYNAMIC).from_msgpack(data)
