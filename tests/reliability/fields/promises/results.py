"""Promise 8: what a plan showed has happened, and after an empty plan the API is as configured."""

from tests.reliability.fields.shape import default_at, field_at, lineage
from tests.reliability.promises import Broken


def check_plan_is_done(change):
    """After a clean apply, and wherever others didn't write after the plan."""
    api = change.api
    filled = {path for write in api.writes for path in write.filled}
    for path in change.before.differing(change.after):
        was, planned, now = change.before.get(path), change.after.get(path), api.leaves.get(path)
        if api.disturbed.intersection(lineage(path)) or field_at(path).trait == "read-only":
            continue
        if path in change.configured and not change.same(was, planned) and not change.holds(planned, now):
            raise Broken("not done", f"{path} was to be {planned!r}, and is {now!r}")
        is_ours = not change.schema.is_shared(path) or path in change.history.ours
        stays = now and path not in filled and now != default_at(path)
        if path in change.before and change.removes(path) and is_ours and change.is_readable(path) and stays:
            raise Broken("not done", f"{path} was to go, and is {now!r}")


def check_plan_is_empty(change):
    """A default that can't be cleared is the exception: the apply has warned, and it is planned again."""
    differing = change.before.differing(change.after)
    changed = {path for path in differing if change.removes(path) or path in change.configured}
    if change.action != "no-op" and not (changed and changed <= change.history.uncleared):
        raise Broken("doesn't converge", f"the plan is still to {change.action}")


def check_api_as_configured(change, formerly):
    """`formerly` are the leaves that earlier applies set."""
    api = change.api
    for text in change.unmet(api.leaves):
        raise Broken("not as configured", text)
    for path, value in formerly.items():
        if path in change.configured or not change.is_readable(path) or change.is_left_to_the_api(path):
            continue
        if value and api.leaves.get(path) == value and value not in (default_at(path), api.theirs.get(path)):
            raise Broken("not as configured", f"{path} is no longer set, and still is {value!r}")
