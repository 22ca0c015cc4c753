"""Durations and timestamps."""

import random
from decimal import Decimal

import pytest

from restprov.values.times import parse_duration, parse_timestamp


@pytest.mark.parametrize("value", [5400, "5400", "90m", "1h30m0s", "1.5h", "1h 30m", "PT1H30M", "5400000ms"])
def test_every_spelling_of_a_duration_gives_its_seconds(value):
    assert parse_duration(value) == 5400


@pytest.mark.parametrize("value", ["", "P", "PT", "h", "1h30", "1y", "P1M", "1e3", "1s\n", True, None, [1]])
def test_anything_else_is_no_duration(value):
    assert parse_duration(value) is None


def test_a_duration_is_the_sum_of_its_parts():
    chance = random.Random(1)
    units = {
        "w": 604800,
        "d": 86400,
        "h": 3600,
        "m": 60,
        "s": 1,
        "ms": Decimal("0.001"),
        "ns": Decimal("1e-9"),
    }
    for _ in range(1000):
        parts = [(Decimal(chance.randrange(10**6)) / 100, unit) for unit in chance.sample(list(units), 3)]
        text = "".join(f"{amount:f}{unit}" for amount, unit in parts)
        assert parse_duration(text) == sum(amount * units[unit] for amount, unit in parts)


@pytest.mark.parametrize(
    "value",
    [
        *("2024-01-31T10:00:00Z", "2024-01-31t11:00:00.000+01:00", "2024-01-31 10:00:00"),
        *("Wed, 31 Jan 2024 10:00:00 GMT", 1706695200, "1706695200", 1706695200000),
    ],
)
def test_every_spelling_of_a_time_gives_its_second(value):
    assert parse_timestamp(value) == 1706695200


def test_any_text_gives_a_number_or_none():
    chance = random.Random(2)
    pieces = [*"0159.:-+, PTZHhms\0٣", "2024-01-31", "0001-01-01", "10:00", "Wed", "31 Jan", "GMT", "9" * 30]
    results = set()
    for _ in range(10_000):
        text = "".join(chance.choices(pieces, k=chance.randint(0, 8)))
        results |= {type(parse_duration(text)), type(parse_timestamp(text))}
    assert results == {Decimal, type(None)}
