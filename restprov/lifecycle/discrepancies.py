"""Words for a value that a write didn't get, and the key that would declare it."""

from typing import Any

from restprov.lifecycle.reconcile import Discrepancy
from restprov.mapping.mapper.compare import json_data, satisfies
from restprov.mapping.mapper.walk import holds
from restprov.mapping.model import Attribute
from restprov.redaction.secrets import MASK, Secrets
from restprov.values.diagnostics import Diagnostic
from restprov.values.jsontext import dump_json
from restprov.values.paths import path_text
from restprov.values.types import Value

_COMPARISONS = ("case_insensitive", "duration", "timestamp", "unordered", "superset")
_LONGEST_VALUE = 300


class Unmet(Diagnostic):
    """The warning for a discrepancy, which keeps its facts."""

    def __init__(self, summary: str, detail: str, discrepancy: Discrepancy) -> None:
        super().__init__(summary, detail, discrepancy.path, warning=True)
        self.discrepancy = discrepancy


def fitting_comparison(attribute: Attribute, wanted: Value, found: Value) -> str | None:
    """The `compare` under which the two count as one, if there is one."""
    candidates = _COMPARISONS[-2:] if attribute.children else _COMPARISONS
    trials = (attribute._replace(compare=name, compare_by=None) for name in candidates)
    return next((trial.compare for trial in trials if satisfies(trial, wanted, found)), None)


def facts(discrepancy: Discrepancy, secrets: Secrets) -> str:
    attribute, path, wanted, found, *_ = discrepancy

    def shown(value: Value) -> str:
        if value is not None and holds(attribute, lambda inner: inner.sensitive):
            return MASK
        text = dump_json(secrets.mask_data(json_data(attribute.type, value)))
        return text[:_LONGEST_VALUE] + "..." * (len(text) > _LONGEST_VALUE)

    if wanted is None:
        return f"{path_text(path)} was removed, and the API still has {shown(found)}."
    if not attribute.configurable:
        return f"{path_text(path)} was {shown(wanted)}, and now is {shown(found)}."
    return f"{path_text(path)} was set to {shown(wanted)}, and the API has {shown(found)}."


def warning(discrepancy: Discrepancy, secrets: Secrets) -> Unmet:
    attribute, path, wanted, found, accepted, before = discrepancy
    name, outlook = path_text(path), "The next plan will show the difference."
    summary = f"The API didn't keep {name} as it was sent"
    if wanted is None:
        summary = f"The API didn't clear {name}"
        remedy = 'give it "clear" with the value that empties it, or "default" if the API always has a value'
    elif not attribute.configurable:
        summary, outlook = f"The API changed {name}", "The next refresh will store it."
        remedy = 'say "stable: false"'
    elif found is None:
        remedy = 'say "returned: never", or where it is with "field" or "read"'
    elif _keeps_removed_key(*(json_data(attribute.type, value) for value in (before, wanted, found))):
        summary = f"The API didn't remove a key of {name}"
        remedy = 'give the update "encoding: merge_patch", which sends null for a removed key'
    elif comparison := fitting_comparison(attribute, wanted, found):
        remedy = f'say "compare: {comparison}"'
    else:
        remedy = 'say "compare: echo" if it means the same, or "sent" if only some writes take it'
    if accepted:
        outlook = 'Since that would replace the object at every apply, "compare: echo" is assumed.'
    advice = f"{attribute.place}: if the API works so, {remedy}."
    return Unmet(summary, f"{facts(discrepancy, secrets)} {outlook}\n{advice}", discrepancy)


def _keeps_removed_key(before: Any, wanted: Any, found: Any) -> bool:
    if not all(isinstance(data, dict) for data in (before, wanted, found)):
        return False
    return any(
        key not in wanted or _keeps_removed_key(before[key], wanted[key], found[key])
        for key in before.keys() & found.keys()
    )
