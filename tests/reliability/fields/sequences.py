"""Runs scripts about fields in step with one another, and checks every plan and apply."""

import json

from tests.reliability import sequences, simulation
from tests.reliability.fields import scripts
from tests.reliability.fields.cores import ClientCore
from tests.reliability.fields.promises import plans, results, writes
from tests.reliability.fields.promises.change import Change
from tests.reliability.fields.promises.history import History
from tests.reliability.fields.scripts import TAKEOVERS, Step
from tests.reliability.fields.shape import changes_text, lineage
from tests.reliability.fields.user import User
from tests.reliability.promises import Broken, check_no_bug


class Sequence(sequences.Sequence):
    def __init__(self, name, script):
        super().__init__(User(name, script), script)
        self.history = History()
        self.change = None  # the latest plan
        self.was_refused = False
        self.is_disturbed = False  # by faults or by others, since the plan that was last applied
        self.is_remapped = False  # in this step
        self.must_not_write = False
        self.formerly = {}  # the leaves that were ours before this step
        self.story.append(f"mapping {json.dumps(self.user.schema.resource(name))}")

    def prepare(self, step):
        """Does what comes before the step's plan, and says whether to take the object out of the state."""
        user, api = self.user, self.user.tenant
        api.start_run(self.story, ())
        takes_over, is_new = any(change[0] in TAKEOVERS for change in step.changes), not api.things
        if takes_over and is_new:
            api.create_outside()
        for write in step.outside:
            api.write_outside(*write)
        before = user.configured()
        self._remap(step.edits)
        self.is_remapped = bool(step.edits)
        is_as_it_was = self.history.is_settled and not step.outside and not step.changes
        kept = {path: value for path, value in before.items() if user.schema.attribute(path)}
        after = user.configured()
        self.must_not_write = is_as_it_was and kept == after and self._orders_hold(after)
        for change, name, seed in step.changes:
            if change in TAKEOVERS:
                user.take_over(change, seed, is_new=is_new)
                self.story.append("import" if user.importing else "adopt")
                self.history = History()
                self.history.note_takeover(api.leaves, imported=user.importing)
            else:
                user.change(change, name, seed)
        self.formerly = self.history.ours
        self.story.append(f"configuration {json.dumps(user.configuration()[user.address])}")
        return takes_over

    def judge_plan(self, planned, said):
        _check_no_bug(said)
        if errors := _errors(said):
            raise Broken("needless error", errors[0])
        self.change = change = Change(self.user, self.history, planned)
        self.story.append(f"plan: {change.action} {changes_text(change.before, change.after)}")
        plans.check_nothing_replaced(change)
        plans.check_state_is_the_apis(change)
        plans.check_removals_have_a_reason(change)
        if self.history.is_settled and not self.is_remapped:  # An edited attribute gets a first sight.
            plans.check_drift_is_shown(change)
        if self.user.importing:
            plans.check_import_is_empty(change)

    def disturb(self, step):
        """Does what comes between the plan and the apply, and gives the faults that the apply meets."""
        api = self.user.tenant
        is_there = bool(api.things)
        self.story.append("apply")
        api.start_run(self.story, [race for race in step.races if is_there and self._is_defended(race[0])])
        for write in step.between:
            api.write_outside(*write)
        # What becomes of a failed create is the business of the campaign about whole objects.
        return step.faults if self.change.action == "update" else ()

    def judge_apply(self, said, struck):
        change, api, errors = self.change, self.user.tenant, _errors(said)
        change.said, change.struck = said, struck
        _check_no_bug(said)
        writes.check_no_mask_sent(change)
        for write in api.writes:
            writes.check_only_the_plan(change, write)
        if self.must_not_write and api.bodies and not self.is_disturbed:
            raise Broken("needless write", "nothing changed but the mapping")
        if not errors and not change.is_unfinished:
            results.check_plan_is_done(change)
        if not errors:
            self.user.note_applied()
        elif not struck:
            writes.check_refusal(change, errors[0])
        self.history.note_apply(change, failed=bool(errors))
        self.user.importing = False
        self.is_disturbed = bool(api.disturbed or struck or change.is_unfinished)
        self.was_refused = bool(errors and not struck)

    def judge_end(self):
        if not self.was_refused:
            results.check_plan_is_empty(self.change)
            results.check_api_as_configured(self.change, self.formerly)
            self.history.note_converged(self.change)
            self.is_disturbed = False

    def _remap(self, edits):
        user, history = self.user, self.history
        old = user.schema
        # A refusal names `preserve`, and this user would rather lose fields than be stuck.
        mapping = old.mapping._replace(preserve=False) if self.was_refused else old.mapping
        for edit in edits:
            mapping = mapping.with_edit(*edit)
        if mapping != old.mapping:
            user.remap(mapping)
            self.story.append(f"mapping {json.dumps(user.schema.resource(user.name))}")
            history.note_mapping(old, user.schema, user.tenant.leaves)

    def _orders_hold(self, configured):
        """A set that becomes a list gets an order, which may not be the API's."""
        found = self.user.tenant.leaves.lists
        return all(
            [element for element in found.get(path, ()) if element in order] == order
            for path, order in configured.lists.items()
            if self.user.schema.is_ordered(path)
        )

    def _is_defended(self, name):
        """Whether a client can keep a write to this field that lands between its read and its write."""
        mapping, guard = self.user.schema.mapping, self.user.tenant.habits.guard
        if not mapping.sends_whole:
            is_unsent = all(lineage(attribute.place)[0] != name for attribute in mapping.attributes)
            return is_unsent or guard == "etag"
        carries_version = mapping.preserve in (None, True) and self.user.tenant.habits.strict != "names none"
        return guard == "etag" or (guard == "version" and carries_version)


def _check_no_bug(said):
    check_no_bug(said)
    for text in _errors(said):
        if "Provider produced" in text:
            raise Broken("inconsistent", text)


def _errors(said):
    return [text for severity, text in said if severity == "error"]


def run(core, scripts):
    """The scripts have one length. All stop once any has broken a promise."""
    everyone = [Sequence(f"t{index}", script) for index, script in enumerate(scripts)]
    for steps in zip(*(script.steps for script in scripts), strict=True):
        core.forget([s.user.address for s, step in zip(everyone, steps, strict=True) if s.prepare(step)])
        if not (_plan(core, everyone) and _apply(core, everyone, steps) and _plan(core, everyone)):
            break
        if any(sequence.is_disturbed and sequence.change.action != "no-op" for sequence in everyone):
            _judge_ends([sequence for sequence in everyone if not sequence.is_disturbed])
            if not (_apply(core, everyone, [Step()] * len(everyone)) and _plan(core, everyone)):
                break
        if not _judge_ends(everyone):
            break
    return everyone


def _plan(core, everyone):
    said = sequences.watched(core, core.plan, everyone, [()] * len(everyone))
    failed = [sequence for sequence in everyone if _errors(said[sequence.user.name])]
    for sequence in failed or everyone:
        with sequence.judging():
            sequence.judge_plan(core.plans.get(sequence.user.name), said[sequence.user.name])
    return _hold(everyone)


def _apply(core, everyone, steps):
    faults = [sequence.disturb(step) for sequence, step in zip(everyone, steps, strict=True)]
    said = sequences.watched(core, core.apply, everyone, faults)
    for sequence in everyone:
        with sequence.judging():
            sequence.judge_apply(said[sequence.user.name], core.gateway.fronts[sequence.user.name].struck)
    return _hold(everyone)


def _judge_ends(everyone):
    for sequence in everyone:
        with sequence.judging():
            sequence.judge_end()
    return _hold(everyone)


def _hold(everyone):
    return not any(sequence.broken for sequence in everyone)


def simulate(script):
    core = ClientCore()
    with simulation.network(core.gateway):
        return run(core, [script])[0]


def shrunk(sequence):
    return simulation.shrunk(sequence, simulate, scripts.simpler)
