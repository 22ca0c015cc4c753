"""An attribute's `validate` key."""

from decimal import Decimal

import pytest

from restprov.mapping.keywords import violations


@pytest.mark.parametrize(
    ("keys", "good", "bad"),
    [
        ("type: number, validate: {multipleOf: 0.1}", Decimal("0.3"), Decimal("0.35")),
        ("type: integer, validate: {maximum: 9007199254740992}", 9007199254740992, 9007199254740993),
        ("type: string, validate: {pattern: '^[a$]+\\$$'}", "a$$", "a$\n"),
        ("type: number, validate: {multipleOf: 0.3}", 3 * 10**40, 10**40),
        ("type: string, validate: {format: duration}", "P1M", "1h30m"),
        ("type: string, validate: {format: date-time}", "2024-01-31T10:00:00Z", "2024-01-31"),
        ("type: string, validate: {anyOf: [{const: a}, {minLength: 3}]}", "a", "b"),
        ("type: set(string), validate: {items: {enum: [a]}}", ["a"], ["a", "b"]),
        ("type: list(string), validate: {prefixItems: [true], items: false}", ["a"], ["a", "b"]),
        ("type: map(bool), validate: {propertyNames: {maxLength: 1}}", {"a": True}, {"ab": True}),
        ("type: list(json), validate: {items: {required: [a]}}", ['{"a": null}'], ["{}"]),
        ("type: object, attributes: {a: bool}, validate: {required: [a]}", {"a": False}, {"a": None}),
    ],
)
def test_a_rule_takes_one_value_and_refuses_another(files, keys, good, bad):
    attribute = files.resource(f"path: /w\nattributes: {{id: string, x: {{{keys}}}}}").attribute("x")
    assert list(violations(attribute, good)) == []
    assert ["it must satisfy" in message for _, message in violations(attribute, bad)] == [True]


def test_the_message_about_a_sensitive_value_leaves_it_out(files):
    widget = files.resource(
        "path: /w\nattributes: {id: {type: string, sensitive: true, validate: {minLength: 9}}}"
    )
    assert list(violations(widget.attribute("id"), "hunter2")) == [((), "it must satisfy minLength: 9")]


def test_so_does_that_about_an_object_with_a_sensitive_child(files):
    login = "{type: object, validate: {minProperties: 2}, attributes: {pin: {type: string, sensitive: true}}}"
    attribute = files.resource(f"path: /w\nattributes: {{id: string, login: {login}}}").attribute("login")
    assert list(violations(attribute, {"pin": "1234"})) == [((), "it must satisfy minProperties: 2")]


def test_timeouts_take_a_mappings_durations(files):
    widget = files.resource("path: /w\ntimeouts: {create: 1m}\nattributes: {id: string}")
    create = widget.attribute("timeouts").children[0]
    assert [bool(list(violations(create, text))) for text in ("1h30m", "soon")] == [False, True]
