"""Promise 7: each write changes only what the plan showed, and a refusal to write changes nothing."""

import json

from tests.reliability.fields.shape import Leaves, field_at, in_order_of, lineage, place_of
from tests.reliability.promises import Broken


def check_no_mask_sent(change):
    if (mask := change.api.habits.mask) and mask in json.dumps(change.api.bodies, ensure_ascii=False):
        raise Broken("mask written", f"a request has {mask}")


def check_only_the_plan(change, write):
    for path in write.old.differing(write.new):
        if not _is_accounted_for(change, write, path):
            check = "race lost" if path in change.api.disturbed else "not in the plan"
            raise Broken(check, f"{path} went from {write.old.get(path)!r} to {write.new.get(path)!r}")
    for path, order in write.new.lists.items():
        _check_order(change, path, write.old.lists.get(path, []), order)
    for old, new in _renamed(change, write):
        _check_carried(change, write, old, new)


def _is_accounted_for(change, write, path):
    now = write.new.get(path)
    if field_at(path).trait == "read-only":
        return True
    is_planned = path in change.configured or not change.same(change.before.get(path), change.after.get(path))
    is_planned = is_planned or change.schema.role(path) == "default"
    if is_planned and path in change.after and change.same(change.after[path], now):
        return True
    if now is None or path in write.filled or (now == "" and change.schema.role(path) == "clear"):
        return path not in write.old or _may_go(change, write, path)
    return _came_by_position(change, write, path)


def _may_go(change, write, path):
    if change.removes(path) and _is_ours_to_remove(change, path):
        return True
    if any(
        outer in change.before.nulls - change.after.nulls
        for outer in filter(change.is_in_document, lineage(path))
    ):
        return True  # The plan showed that key going, though it was null then.
    for outer in lineage(path):
        if outer.endswith("]") and not write.new.has(outer) and _element_may_go(change, write, outer):
            return True
        if change.removes(outer) and _goes_whole(change, write, outer, path):
            return True
    return _may_be_dropped(change, write, path, is_replaced=path in write.filled)


def _goes_whole(change, write, container, path):
    """Whether an object or map that the plan removes takes along a leaf that the plan doesn't show."""
    is_element = container.endswith("}") and not change.is_in_document(container)
    if is_element and _is_ours_to_remove(change, container):
        return True
    return not write.old[path] or not _holds_theirs(change, write)


def _element_may_go(change, write, element):
    """It goes whole if the plan shows that, or if the plan sets its list and couldn't know of it."""
    collection = lineage(element)[-2]
    is_set = change.configured.has(collection)
    is_all_ours = is_set and change.schema.attribute(collection).compare != "superset"
    is_all_ours = is_all_ours or change.is_in_one_value(element, write.old)
    if change.after.has(element) or not (is_all_ours or _is_ours_to_remove(change, element)):
        return False
    is_unforeseen = not change.at_plan.has(element) or not change.before.has(collection)
    return change.before.has(element) or (is_unforeseen and (is_set or change.removes(collection)))


def _is_ours_to_remove(change, path):
    if not change.schema.is_shared(path) or path in change.history.claimed:
        return True
    if isinstance(value := change.before.get(path), str) and value in change.history.ours.values():
        return True  # It is ours, in an element that someone renamed.
    if change.is_in_one_value(path, change.before):
        return True
    return not change.history.is_just_imported and not change.is_left_to_others(path)


def _may_be_dropped(change, write, path, *, is_replaced):
    """`preserve` leaves it out, or the API refused the fields of an object that holds nothing of others'."""
    preserve = change.schema.mapping.preserve
    is_listed = preserve in (None, True) or {*(preserve or ())} & {*lineage(place_of(path))}
    if not is_listed and not change.schema.attribute(path):
        return True
    if not _was_refused_blindly(change):
        return False
    if preserve is not None and change.schema.is_computed(path):
        return True
    # What vanishes is reported, but a new value looks like any other that the API derives.
    return bool(change.said or is_replaced or not write.old[path]) and not _holds_theirs(change, write)


def _holds_theirs(change, write):
    """Whether the write would carry a value of others'."""
    schema, configured = change.schema, change.configured

    def is_carried(path):
        is_sent = schema.mapping.sends_whole or lineage(path)[0] in schema.configurable.inner
        strays = (outer for outer in lineage(path) if outer.endswith("]") and not configured.has(outer))
        is_stray = any(configured.has(lineage(stray)[-2]) and not schema.is_shared(stray) for stray in strays)
        return is_sent and not is_stray and path not in change.before

    theirs = (path for path, value in change.api.theirs.items() if value and write.old.get(path) == value)
    return change.history.is_taken_over or any(map(is_carried, theirs))


def _came_by_position(change, write, path):
    """A new element may inherit from one that goes, unless `key` rules that out."""
    element = next((o for o in lineage(path)[:-1] if o.endswith("]") and not write.old.has(o)), None)
    if not element or not (attribute := change.schema.attribute(element)) or attribute.key:
        return False
    gone = (
        old for old in write.old.lists.get(lineage(element)[-2], ()) if _element_may_go(change, write, old)
    )
    return any(write.old.get(old + path.removeprefix(element)) == write.new[path] for old in gone)


def _renamed(change, write):
    """Each element that is the only one to change its name, in a list that pairs by position."""
    for path, after in change.after.lists.items():
        before, attribute = change.before.lists.get(path, []), change.schema.attribute(path)
        if attribute.type != "list(object)" or attribute.key or change.schema.is_shared(path):
            continue
        if before == write.old.lists.get(path) and len(before) == len(after):
            pairs = [(old, new) for old, new in zip(before, after, strict=True) if old != new]
            yield from pairs if len(pairs) == 1 else ()


def _check_carried(change, write, old, new):
    def moved(path):
        return new + path.removeprefix(old)

    for path, value in write.old.under(old).items():
        inner = lineage(path)[len(lineage(old)) :]
        is_removed = any(change.before.has(outer) and not change.after.has(moved(outer)) for outer in inner)
        is_shown = is_removed or change.after.has(moved(path)) or any(outer.endswith("]") for outer in inner)
        if is_shown or field_at(path).trait == "read-only" or write.new.get(moved(path)) == value:
            continue
        if not _may_be_dropped(change, write, path, is_replaced=moved(path) in write.filled):
            raise Broken("not in the plan", f"{path} was lost when its element became {new}")


def _check_order(change, path, old, new):
    """Our elements may take their planned order. Nothing else moves, except in a set that is sent."""
    if not change.schema.is_ordered(path) and (change.before.has(path) or change.after.has(path)):
        return
    planned = change.configured.lists.get(path, [])
    was, now = in_order_of(old, new), in_order_of(new, old)
    if in_order_of(was, planned) != in_order_of(planned, was) == in_order_of(now, planned):
        was, now = ([element for element in order if element not in planned] for order in (was, now))
    if was != now:
        raise Broken("not in the plan", f"the order of {path} went from {old} to {new}")


def check_refusal(change, error):
    """Without a fault, the only right error is a refusal to write where others' values are at stake."""
    api, history, mapping = change.api, change.history, change.schema.mapping
    masked = [path for path, value in Leaves(api.shown()).items() if value == api.habits.mask != ""]
    would_send_mask = masked and (mapping.sends_whole or any("[" in path for path in masked))
    is_shared = api.touched or history.is_taken_over or history.has_gaps
    may_stop = is_shared or isinstance(mapping.preserve, tuple)  # What `preserve` lists is never dropped.
    if not may_stop or not (would_send_mask or _was_refused_blindly(change)):
        raise Broken("needless error", error)
    if api.writes:
        raise Broken("refused, yet written", error)
    if "preserve" not in error:
        raise Broken("no remedy", error)


def _was_refused_blindly(change):
    """Whether a write got a 400 or 422 that named no field, by the API's habit or by a fault."""
    is_nameless = change.api.habits.strict == "names none" or change.struck
    return "400" in change.struck or bool(change.api.refusals and is_nameless)
