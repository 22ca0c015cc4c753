"""Functions from the mapping."""

from decimal import Decimal

import pytest

from restprov.values.types import INTEGER, STRING
from tests.support.client import Client, encode

MAPPING = """
    version: 1
    provider: {name: shop}
    functions:
      sku:
        parameters:
          - {name: family, type: string, validate: {pattern: "^[a-z]+$"}}
          - {name: number, type: integer}
        returns: string
        expression: join('-', [upper(family), pad_left(to_string(number), `4`, '0')])
      parse:
        parameters: [{name: text, type: string}]
        returns: dynamic
        expression: from_json(text)
      count:
        parameters: [{name: text, type: string}]
        returns: integer
        expression: text
      same:
        parameters: [{name: value, type: dynamic}]
        returns: dynamic
        expression: value
      total:
        parameters:
          - name: lines
            type: list(object)
            attributes:
              price: {type: number, required: true}
              note: string
              fee: number
        returns: {type: object, attributes: {sum: number, notes: list(string)}}
        expression: "{sum: sum(lines[].[price, fee][]), notes: lines[].note}"
"""


def test_functions_give_typed_exact_results_and_errors_name_the_argument(workspace):
    workspace.install(MAPPING)
    workspace.write("""
        output "sku" { value = provider::shop::sku("bolt", 7) }
        output "parse" { value = provider::shop::parse("{\\"a\\": [12345678901234567890123, null]}") }
        output "same" { value = provider::shop::same({ a = [1, "b"], c = true }) }
        output "total" {
          value = provider::shop::total([{ price = 0.2, fee = 0.1, note = "n" }, { price = 1, fee = 2 }])
        }
    """)
    workspace.apply()
    assert workspace.outputs == {
        "sku": "BOLT-0007",
        "parse": {"a": [12345678901234567890123, None]},
        "same": {"a": [1, "b"], "c": True},
        "total": {"sum": Decimal("3.3"), "notes": ["n"]},
    }
    workspace.write("""
        output "a" { value = provider::shop::sku("Bolt", 7) }
        output "b" { value = provider::shop::sku("bolt", 7.5) }
        output "c" { value = provider::shop::parse("{") }
        output "d" { value = provider::shop::total([{ note = "n" }]) }
    """)
    errors = {error.line[8]: error for error in workspace.plan(fails=True).errors}
    assert '"family" parameter' in errors["a"]
    assert '"number" parameter' in errors["b"] and "whole number" in errors["b"]
    assert '"text" parameter' in errors["c"]
    assert '"lines" parameter' in errors["d"] and '"price" is required' in errors["d"]


@pytest.mark.parametrize(
    ("name", "arguments", "text", "position"),
    [
        ("sku", [(STRING, "hush 1"), (INTEGER, 1)], "Invalid value for family", 0),
        ("parse", [(STRING, "hush {")], "argument text", 0),
        ("count", [(STRING, "hush")], "The result of count isn't integer", None),
        ("count", [], 'no function "count" with that many parameters', None),
        ("other", [], 'no function "other"', None),
    ],
)
def test_an_error_says_what_is_wrong_and_quotes_no_argument(tmp_path, name, arguments, text, position):
    with Client.of(tmp_path, MAPPING) as client:
        error = client.rpc("CallFunction", name=name, arguments=[encode(*given) for given in arguments]).error
    assert text in error.text and "hush" not in error.text
    assert (error.function_argument if error.HasField("function_argument") else None) == position
