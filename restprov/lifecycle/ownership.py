"""Tells the values that the configuration sets from those that are only in the state.

The two differ after an import, where the API chooses a value, and under `ignore_changes`. Every node here
has the configuration as `ours` and a state as `theirs`.
"""

from restprov.lifecycle.private_state import Baseline, Origin, is_stored
from restprov.lifecycle.reconcile import OnPlan, plan_table
from restprov.mapping.mapper.align import Node, Shape, align
from restprov.mapping.mapper.compare import equivalent
from restprov.mapping.mapper.parts import with_defaults
from restprov.mapping.mapper.walk import Object, holds, map_children, may_stay_unset
from restprov.mapping.model import Attribute
from restprov.values.documents import ABSENT, is_blank
from restprov.values.types import PRIMITIVES, UNKNOWN, Value, has_unknown, plain


def with_unowned(
    root: Attribute, planned: Object, prior: Object, baseline: Baseline, config: Object | None = None
) -> Object:
    """The plan, with each imported value that stays although the configuration leaves it out.

    Given the `config`, what can't be told until that is wholly known is unknown.
    """
    if not baseline.has_unowned:
        return planned
    planned = _unsure_until_known(root, config, planned)
    kept: Object = _keep(align(root, planned, prior, reply=False), baseline)
    return kept


def _keep(node: Node, baseline: Baseline) -> Value:
    attribute = node.attribute
    if (
        node.is_attribute
        and node.ours is None
        and attribute.computed
        and node.parent
        and not node.parent.is_unset
    ):
        return node.theirs  # Its element differs from the configured one only in what stays.
    if node.is_identical or not is_stored(node) or node.ours is UNKNOWN or not attribute.configurable:
        return node.ours
    # Terraform takes these only as configured or as stored, and never in part.
    is_indivisible = not attribute.nested or node.slot.is_shared
    if node.is_attribute and node.parent and (is_indivisible or node.is_unset):
        may_stay = may_stay_unset(attribute) if node.is_unset else _may_keep_stored(node)
        if may_stay and all(plan_table(leaf, baseline) is OnPlan.NOTHING for leaf in node.leaves()):
            is_imported = attribute.nested or any(map(baseline.is_unowned, (node, *node.leaves())))
            return node.theirs if is_imported else node.ours
        if not attribute.nested or (node.is_unset and not (may_stay and node.shape is Shape.OBJECT)):
            return node.ours
    if node.is_leaf or node.ours is ABSENT:
        return node.ours
    values = [_keep(child, baseline) for child in node.children]
    if node.shape is Shape.LIST:
        return [value for value in values if value is not ABSENT]
    value = node.rebuilt(values, like=node.ours)
    if not node.is_unset:
        return value
    if is_blank(plain(value)):
        return None
    # An object that stays in part keeps the children that the API decides.
    decided = (child for child in node.children if child.attribute.computed)
    return value | {str(child.step): child.closed(child.theirs) for child in decided}


def _may_keep_stored(node: Node) -> bool:
    """Whether Terraform accepts the stored value for a configured one. It compares lists by position."""
    is_moved = any(isinstance(part.step, int) and part.step != part.their_index for part in node.ancestry())
    return not is_moved and not holds(node.attribute, lambda inner: inner.write_only)


def _unsure_until_known(attribute: Attribute, config: Value, planned: Value) -> Value:
    """The plan with unknowns for what might stay, in each list whose elements can't be paired yet.

    Terraform plans again at apply, and every value that was known must then be the same.
    """
    if not attribute.nested or type(config) not in (list, dict) or not has_unknown(config):
        return planned
    if attribute.type.kind == "object":
        return {c.name: _unsure_until_known(c, config[c.name], planned[c.name]) for c in attribute.children}
    return map_children(attribute, planned, None, _unsure)


def _unsure(attribute: Attribute, value: Value, _: Value) -> Value:
    if value is None:
        return UNKNOWN if may_stay_unset(attribute) else None
    return map_children(attribute, value, None, _unsure) if attribute.nested else value


def owned(root: Attribute, config: Object, state: Object, baseline: Baseline) -> Object:
    """The state without the imported keys and elements of shared collections that `config` doesn't set."""
    if not baseline.has_unowned:
        return state
    ours: Object = _owned(align(root, with_defaults(root.children, config), state, reply=False), baseline)
    return ours


def _owned(node: Node, baseline: Baseline) -> Value:
    if node.is_unset and node.is_within_shared and is_stored(node) and baseline.is_unowned(node):
        return None if node.is_attribute else ABSENT
    if node.is_identical or node.is_leaf or not is_stored(node):
        return node.theirs
    return node.rebuilt([_owned(child, baseline) for child in node.children], like=node.theirs)


def asked(root: Attribute, config: Object, values: Object, before: Object | None) -> Object:
    """The planned `values`, with `UNKNOWN` wherever they only repeat what the API had.

    A write sends the rest as it is, and these as the API has them by then.
    """
    ours: Object = _asked(align(root, config, values, before, reply=False))
    return ours


def _asked(node: Node) -> Value:
    attribute = node.attribute
    if node.is_attribute and node.parent and node.is_readable and attribute.default is None:
        # An object that the plan keeps only in part has children to remove.
        is_kept = is_stored(node) and (node.shape is not Shape.OBJECT or node.theirs == node.before)
        is_left_to_api = node.is_unset and (attribute.computed or is_kept)
        if (is_left_to_api or _is_ignored(node)) and not (attribute.keep_if_absent or attribute.in_path):
            return UNKNOWN
    if not attribute.children or node.ours is ABSENT or not is_stored(node):
        return node.theirs
    return node.rebuilt([_asked(child) for child in node.children], like=node.theirs)


def _is_ignored(node: Node) -> bool:
    """Whether the plan keeps the stored value against the configuration, as under `ignore_changes`."""
    if node.attribute.children or node.is_unset or node.slot.is_shared:
        return False
    config, planned, before = (node.closed(side) for side in (node.ours, node.theirs, node.before))
    return planned == before and not equivalent(node.attribute, config, planned)


def baseline_after(
    root: Attribute, config: Object, values: Object, earlier: Baseline, *, written: bool
) -> Baseline:
    """Start the baseline that follows an apply, with the stored values that its configuration left out.

    Until the object is `written`, those include the imported ones that can't be read, so that setting one
    later doesn't replace the object.
    """
    baseline = earlier.successor(Origin.APPLIED)
    baseline.own_all()
    may_have_any = earlier.has_unowned or holds(root, _is_chosen_in_parts)
    pending = [align(root, with_defaults(root.children, config), values, reply=False)] if may_have_any else []
    while pending:
        node = pending.pop()
        if not node.attribute.configurable:
            continue
        if not node.is_unset:
            pending += () if node.is_leaf else node.children
        elif node.is_attribute and node.attribute.computed:
            if node.slot.is_shared:
                baseline.disown(node, node.theirs)
            elif _is_chosen_in_parts(node.attribute):
                baseline.note_drift(node)
        elif earlier.is_unowned(node) and (is_stored(node) or not (written or node.is_readable)):
            baseline.disown(node, node.theirs)
    return baseline


def _is_chosen_in_parts(attribute: Attribute) -> bool:
    """Whether the API may choose a value for it that a later plan shows going, in part or with its parent."""
    is_chosen = attribute.optional and attribute.computed and attribute.default is None
    return is_chosen and (len(attribute.lineage) > 1 or attribute.type.kind not in PRIMITIVES)
