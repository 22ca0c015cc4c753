"""Calls a function of the mapping."""

from restprov.lifecycle.plan import plan_new
from restprov.lifecycle.validate import validate
from restprov.mapping.model import Function
from restprov.values.convert import Mismatch, converter
from restprov.values.diagnostics import Problem
from restprov.values.types import Value, plain


def call_function(function: Function, arguments: list[Value]) -> Value:
    """A Problem's path starts with the parameter at fault, where one is."""
    names = [parameter.name for parameter in function.parameters]
    values = dict(zip(names, arguments, strict=True))
    for problem in validate(function.parameters, values):
        if not problem.warning:
            raise problem
    try:
        result = function.expression.evaluate(plain(plan_new(function.parameters, values)))
    except Problem as problem:
        used = [name for name in names if name in function.expression.names]
        problem.path = tuple(used) if len(used) == 1 else ()
        if used:
            problem.add(f"It works on the argument{'s' * (len(used) > 1)} {', '.join(used)}.")
        raise
    try:
        return converter(function.returns)(result)
    except Mismatch as mismatch:
        detail = f'{function.expression}: {mismatch}. Change the expression, or "returns".'
        raise Problem(f"The result of {function.name} isn't {function.returns}", detail) from None
