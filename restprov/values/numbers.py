"""Exact numbers: an int where the number is whole, else a Decimal. Never a float."""

import re
from decimal import Decimal

Number = int | Decimal

# 1e999999999 is twelve bytes to send and a gigabyte to write out.
MAX_DIGITS = 1000
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]{1,9})?")
_LONGEST_TYPED_FLOAT = 25


def bounded_decimal(text: str) -> Decimal:
    try:
        number = Decimal(text)
    except ArithmeticError:
        raise ValueError("not a number") from None
    if not number.is_finite() or abs(number.adjusted()) > MAX_DIGITS:
        raise ValueError(f"a number may have at most {MAX_DIGITS} digits")
    return number


def exact(number: Number | float) -> Number:
    """Return a number as an int if it is whole, and else as a Decimal."""
    if isinstance(number, int):
        return number
    if isinstance(number, float):
        # Terraform sends a float when it holds the number exactly. A short expansion was typed as
        # such; a long one is another provider's rounded 0.1, which Terraform takes for 0.1.
        expanded = Decimal(number)
        short = len(expanded.as_tuple().digits) <= _LONGEST_TYPED_FLOAT or number.is_integer()
        number = expanded if short else Decimal(repr(number))
    return int(number) if number.is_finite() and number == number.to_integral_value() else number


def parse_number(text: str) -> Number | None:
    """The number that `text` spells as JSON would; None for "007", "1,5" and the like."""
    if not _NUMBER.fullmatch(text):
        return None
    try:
        return exact(bounded_decimal(text))
    except ValueError:
        return None


def number_text(number: Number) -> str:
    """Format a number in its one spelling: no exponent, no trailing zero."""
    number = exact(number)
    return str(number) if isinstance(number, int) else format(number, "f").rstrip("0")
