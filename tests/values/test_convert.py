"""From an API's JSON to typed values, and when two of those are the same."""

from decimal import Decimal

import pytest

from restprov.values.convert import ConversionError, converter
from restprov.values.equality import equal
from restprov.values.jsontext import as_text, dump_json, parse_json, shape_of
from restprov.values.paths import path_text
from restprov.values.types import BOOL, DYNAMIC, INTEGER, JSON, NUMBER, STRING, Dynamic, Type


@pytest.mark.parametrize(
    ("type_", "text", "value"),
    [
        (STRING, "7", "7"),
        (STRING, "1.10", "1.10"),
        (STRING, "123456789012345678901234567890", "123456789012345678901234567890"),
        (STRING, "true", "true"),
        (STRING, r'"e\u0301"', "é"),
        (NUMBER, '"7"', 7),
        (NUMBER, "0.1234567890123456789012345678901", Decimal("0.1234567890123456789012345678901")),
        (NUMBER, '""', None),
        (INTEGER, "5.3502e6", 5350200),
        (BOOL, '"false"', False),
        (BOOL, "1", True),
        (JSON, '{"b": 1.0, "a": null}', '{"a":null,"b":1}'),
        (Type("map", STRING), r'{"e\u0301": 1}', {"é": "1"}),
        (Type("map", STRING), "[]", {}),
        (DYNAMIC, "[1]", Dynamic(Type("tuple", None, (("0", NUMBER),)), [1])),
    ],
)
def test_a_value_is_converted_where_nothing_is_lost(type_, text, value):
    assert repr(converter(type_)(parse_json(text))) == repr(value)


@pytest.mark.parametrize(
    ("type_", "text"),
    [
        (INTEGER, "1.5"),
        (NUMBER, '"007"'),
        (NUMBER, "true"),
        (BOOL, "2"),
        (STRING, "[]"),
        (Type("list", BOOL), "{}"),
    ],
)
def test_a_lossy_conversion_is_refused(type_, text):
    with pytest.raises(ConversionError):
        converter(type_)(parse_json(text))


def test_a_mismatch_has_its_path_and_no_value():
    type_ = Type("map", Type("list", Type("object", None, (("port", INTEGER),))))
    with pytest.raises(ConversionError) as raised:
        converter(type_)({"web": [{"port": 1}, {"port": "hunter2"}]})
    assert (path_text(raised.value.path), str(raised.value)) == (
        '["web"][1].port',
        "expected a number, found string",
    )


@pytest.mark.parametrize("text", ["NaN", "1e999999999", "[" * 100_000, "1" * 100_000])
def test_json_that_is_no_value_or_too_costly_is_refused(text):
    with pytest.raises(ValueError):
        parse_json(text)


@pytest.mark.parametrize(
    ("type_", "one", "other", "same"),
    [
        (Type("set", STRING), ["a", "b"], ["b", "a", "a"], True),
        (Type("list", STRING), ["a", "b"], ["b", "a"], False),
        (Type("list", STRING), ["a,1:b"], ["a", "b"], False),
        (JSON, '{"a": 1.0, "b": 2}', '{"b":2,"a":1}', True),
        (JSON, r'["e\u0301"]', '["é"]', True),
        (JSON, "[1]", "[true]", False),
        (JSON, "[1]", '["1"]', False),
        (DYNAMIC, Dynamic(Type("set", NUMBER), [1, 2]), converter(DYNAMIC)([2, 1]), True),
        (DYNAMIC, Dynamic(BOOL, True), Dynamic(NUMBER, 1), False),
    ],
)
def test_equality_follows_the_type(type_, one, other, same):
    assert equal(type_, one, other) == same


def test_a_number_in_a_url_has_no_exponent():
    numbers = parse_json("[5.3502e6, 1e-7, 1.50, -0.0, 1e30]")
    assert list(map(as_text, numbers)) == ["5350200", "0.0000001", "1.5", "0", "1" + "0" * 30]


def test_half_an_emoji_is_written_back_as_it_came():
    text = r'{"cut":["a\ud83d",0.10]}'
    assert dump_json(parse_json(text)) == text


def test_a_shape_has_no_value_and_no_part_of_a_long_key():
    assert shape_of({"token": "hunter2", "x" * 41: [1]}) == "{token: string, ...: [number]}"
