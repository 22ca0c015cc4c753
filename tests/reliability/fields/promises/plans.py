"""Checks a plan. Promise 7 would be empty if a plan could show anything going, or hide drift."""

from tests.reliability.fields.shape import default_at, field_at, lineage
from tests.reliability.promises import Broken


def check_nothing_replaced(change):
    if change.action in ("replace", "delete") or (change.action == "create" and change.history.is_settled):
        raise Broken("destroyed", f"the plan is to {change.action}")


def check_state_is_the_apis(change):
    for path, value in change.before.items():
        if value and change.is_readable(path) and not change.same(value, change.readable.get(path)):
            raise Broken("invented", f"the state has {value!r} at {path}, and the API doesn't")


def check_removals_have_a_reason(change):
    for path, value in change.before.items():
        if value and change.removes(path) and not _may_show_removal(change, path):
            raise Broken("needless removal", f"{path} is neither unset nor drift, and is shown going")


def _may_show_removal(change, path):
    history, schema = change.history, change.schema
    if history.was_set(path) or path in history.uncleared or not change.is_readable(path):
        return True
    if history.is_just_imported or (path in history.inherited and schema.is_shared(path)):
        return field_at(path).trait != "sensitive"
    if (
        history.inherited
        and change.at_plan.get(path) == change.api.theirs.get(path) != history.inherited.get(path)
        and not schema.is_shared(path)
    ):
        return True  # The import kept it while it was empty, and then others set it.
    if schema.is_computed(path) or any(map(change.removes, lineage(path)[:-1])):
        return True
    if any(_is_intruder(change, outer) for outer in lineage(path)) or (
        schema.is_shared(path) and change.is_in_one_value(path, change.before)
    ):
        return True
    whole = next((outer for outer in lineage(path) if outer in change.at_plan.lists), path)
    accepted = {other: value for other, value in history.accepted.items() if whole in lineage(other)}
    return accepted != change.at_plan.under(whole) and not change.is_left_to_others(path)


def _is_intruder(change, path):
    """Whether this is an element that no apply put there, in a collection that is all ours."""
    is_key = change.is_in_document(path) or path in change.before
    if not (path.endswith("]") or (path.endswith("}") and not is_key)):
        return False
    collection, configured = lineage(path)[-2], change.history.configured
    return configured.has(collection) and not change.schema.is_shared(collection) and not configured.has(path)


def check_drift_is_shown(change):
    for path in change.api.theirs:
        if path not in change.before and _is_drift(change, path):
            raise Broken("hidden drift", f"others set {path}, and the plan doesn't show it")


def _is_drift(change, path):
    value, schema, history = change.at_plan.get(path), change.schema, change.history
    if (
        not value
        or value != change.api.theirs[path]
        or value in (history.accepted.get(path), default_at(path))
    ):
        return False
    if not all(history.configured.has(outer) for outer in lineage(path)[:-1] if outer.endswith("]")):
        return False  # It lies in an element that is drift as a whole.
    is_watched = change.is_readable(path) and not (schema.is_shared(path) or schema.is_computed(path))
    return is_watched and field_at(path).trait != "masked"


def check_import_is_empty(change):
    """The block that made an object imports it with an empty plan, if the mapping declares what is added."""
    found, configured = change.readable, change.configured
    is_all_there = all(map(found.has, [*configured, *configured.containers])) and "password" not in configured
    if change.action == "no-op" or not is_all_there or any(change.unmet(change.at_plan)):
        return
    if not any(_is_undeclared(change, path) for path in [*found, *found.containers]):
        raise Broken("import isn't empty", "the API has what the configuration says, and no more")


def _is_undeclared(change, path):
    if change.configured.has(path) or not change.schema.attribute(path) or change.is_left_to_the_api(path):
        return False
    is_kept = not any(change.before.under(path).values()) or field_at(path).trait == "sensitive"
    return not is_kept or path[-1] in "]}" or change.is_in_document(path)
