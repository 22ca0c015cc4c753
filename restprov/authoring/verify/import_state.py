"""The `import` step: imports an object, and checks that the block which made it then plans nothing."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial

from restprov.api.errors import Gone
from restprov.api.found import Found
from restprov.authoring.samples.references import looks_like_id
from restprov.authoring.verify.edits import Edit, Revision
from restprov.authoring.verify.results import Lineage, StepDiagnostic
from restprov.authoring.verify.testobject import TestObject
from restprov.authoring.verify.value_fixes import GENERATED, WHOLE_MASK, shown, values_of
from restprov.lifecycle.import_state import parse_import_id, start_import
from restprov.lifecycle.reconcile import is_theirs_when_unset
from restprov.mapping.mapper.align import Node, align
from restprov.mapping.mapper.compare import json_data
from restprov.mapping.mapper.identity import import_id
from restprov.mapping.mapper.walk import Object, every_value, holds, is_vacant
from restprov.mapping.model import Attribute, descendants
from restprov.values.diagnostics import Diagnostic
from restprov.values.paths import path_text
from restprov.values.types import PRIMITIVES, plain

# The API fills these in from the credentials, so they are constant only for one account.
_OWNER = re.compile(r"(^|_)(org|organi[sz]ation|tenant|account|owner|user|author|creator)$|ed_by(_|$)")
_EMPTY_PLAN = "With it, the plan after an import is empty."


def check_import(
    obj: TestObject, config: Object, reported: Collection[Lineage], another: Callable[[], Object | None]
) -> Iterator[StepDiagnostic]:
    """Report what a plan would do after an import, but not for attributes in `reported`.

    `another` gives the values of a second object, which tell a constant from a generated value.
    """
    mapper = obj.revision.mapper
    text = import_id(mapper, obj.state)
    identity = start_import(mapper, parse_import_id(mapper, text)).state
    assert identity is not None
    try:
        found = obj.read(values=identity)
    except Gone:
        advice = 'Put all that the read needs into "identity".'
        raise Diagnostic(f'Importing "{text}" finds nothing.', advice) from None
    check = _Import(obj, config, found, identity, cache(another))
    yield from check.filled_in(reported)
    yield from check.configured(reported)


class _Import:
    def __init__(
        self,
        obj: TestObject,
        config: Object,
        found: Found,
        identity: Object,
        another: Callable[[], Object | None],
    ) -> None:
        self._obj, self._config, self._another = obj, config, another
        self._imported = partial(obj.imported, found, identity)

    def filled_in(self, reported: Collection[Lineage]) -> Iterator[StepDiagnostic]:
        """Report the values that the API has filled in and the mapping doesn't declare."""
        obj, done = self._obj, set[Lineage]()
        while node := next(
            (n for key, n in self._removed().items() if key not in done and key not in reported), None
        ):
            attribute = node.attribute
            done.add(attribute.lineage)
            fix = obj.first_fix(self._edits(node), _EMPTY_PLAN, partial(self._is_kept, attribute))
            value, name = (
                shown(attribute, node.closed(node.theirs), obj.secrets),
                path_text(attribute.lineage),
            )
            facts = (
                f"isn't set, and the API fills in {value}"
                if node.is_unset
                else f"gets more from the API: {value}"
            )
            detail = f"{name} {facts}. After an import, a plan would remove that."
            yield StepDiagnostic("import", attribute.place, detail, fix)

    def configured(self, reported: Collection[Lineage]) -> Iterator[StepDiagnostic]:
        """Report the configured values that an import doesn't get, and note those that it can't."""
        obj, imported = self._obj, self._imported()
        planned = obj.plan(self._config, imported).state
        differing = align(obj.call().mapper_for(planned).root, planned, imported.state, reply=False).leaves()
        owners = {
            leaf.attribute.lineage: leaf.owner for leaf in differing if not (leaf.is_unset or leaf.is_equal)
        }
        unknowable = []
        for lineage, node in owners.items():
            attribute = node.attribute
            if any(lineage == other[: len(lineage)] or other == lineage[: len(other)] for other in reported):
                continue
            if not values_of(obj, attribute, self._config):
                continue
            if is_vacant(attribute, node.closed(node.ours)):
                obj.omitted.add(lineage)
            # A mask that shows a part of the value changes with it, and `echo` then sees drift.
            theirs = node.closed(node.theirs)
            is_withheld = theirs is None and attribute.sensitive and attribute.requires_replace
            if attribute.compare == "echo" and (is_withheld or WHOLE_MASK.fullmatch(str(theirs))):
                edit = Edit(attribute.place, {"returned": "never"}, drops=("compare",))
                fix = obj.try_edit(edit, "With it, an import doesn't store the mask as its value.", bool)
                yield StepDiagnostic("import", attribute.place, f"Reads mask {path_text(lineage)}.", fix)
            if (
                is_vacant(attribute, node.closed(node.ours))
                or not node.is_readable
                or holds(attribute, _is_rewritten)
            ):
                unknowable.append(path_text(lineage))
            else:
                detail = f"After an import, a plan changes {path_text(lineage)}: no read gives it."
                obj.unimported[lineage] = StepDiagnostic("import", attribute.place, detail)
                yield obj.unimported[lineage]
        if unknowable:
            detail = (
                f"No read gives {', '.join(unknowable)} as written, so the plan after an import isn't empty."
            )
            yield StepDiagnostic("import", obj.entry.place, detail, is_tip=True)

    def _removed(self, revision: Revision | None = None) -> dict[Lineage, Node]:
        """Return the attributes with a value that a plan would remove, or warn that it can't."""
        state = self._imported(revision).state
        root = self._obj.call(revision).mapper_for(state).root
        return {
            leaf.attribute.lineage: leaf.owner
            for leaf in align(root, self._config, state, reply=False).leaves()
            if leaf.is_unset and not (leaf.is_equal or is_theirs_when_unset(leaf) or _is_apis(leaf))
        }

    def _is_kept(self, attribute: Attribute, revision: Revision) -> bool:
        return attribute.lineage not in self._removed(revision)

    def _edits(self, node: Node) -> Iterator[Edit]:
        attribute = node.attribute
        if node.is_unset and not attribute.children and self._is_constant(attribute):
            data = json_data(attribute.type, node.closed(node.theirs))
            yield Edit(
                attribute.place, {"default" if attribute.encode or attribute.default else "clear": data}
            )
        if attribute.type.kind in ("map", "dynamic", "json") or not node.is_unset:
            yield Edit(attribute.place, {"compare": "superset"})
        for part in (part for part in node.ancestry() if part.is_attribute and part.is_unset):
            yield Edit(part.attribute.place, {"optional": True, "computed": True}, drops=("clear",))

    def _is_constant(self, attribute: Attribute) -> bool:
        """Whether the API fills in the same for every object, rather than making it from other values."""
        obj = self._obj
        first, *others = values_of(obj, attribute, self._imported().state)
        given = [
            plain(value) for a, value, _ in every_value(obj.entry.attributes, self._config) if not a.children
        ]
        is_copy = any(
            (isinstance(one, str) and len(one) > 2 and one in str(first))
            or (type(one) is type(first) is int and one == first > 1)
            for one in given
        )
        is_reference = looks_like_id(attribute) or obj.trial.sample.references.of(obj.entry, attribute)
        is_owner = attribute.type.kind != "bool" and _OWNER.search("_".join(attribute.lineage))
        if is_copy or is_reference or is_owner or GENERATED.search(str(first)):
            return False
        if "delete" not in obj.entry.requests:
            return False
        was_empty = attribute.lineage in obj.trial.left_empty
        if was_empty or (attribute.clear and not self._was_written_with_clear(attribute)):
            return False  # An earlier object got another value.
        if attribute.type.kind == "bool":
            return all(other == first for other in others)
        if (second := self._another()) is None:
            return attribute.type.kind in PRIMITIVES and all(other == first for other in others)
        return all(other == first for other in [*others, *(values_of(obj, attribute, second) or [None])])

    def _was_written_with_clear(self, attribute: Attribute) -> bool:
        written = descendants(self._obj.trial.sample.revision.entry.attributes)
        return any(one.lineage == attribute.lineage and one.clear == attribute.clear for one in written)


def _is_rewritten(attribute: Attribute) -> bool:
    return attribute.returned != "always" or attribute.compare in ("echo", "superset")


def _is_apis(leaf: Node) -> bool:
    """Whether the mapping leaves the value to the API, or gives it a default."""
    unset = [part.attribute for part in leaf.ancestry() if part.is_attribute and part.is_unset]
    return not leaf.attribute.configurable or bool(unset and unset[-1].computed)
