"""Makes a second object like another sample's, for a sample that can't use the first.

A bay holds one module, and a link has two different ends. Without a spare, such a sample would have to build
on one that sets everything, and that is updated or renamed under it. A spare can also be like a later
sample's object, which an API may want although its document calls the reference optional.
"""

from contextlib import suppress

from restprov.authoring.verify.amendments import create_somehow
from restprov.authoring.verify.configurations import redirected, referred_samples
from restprov.authoring.verify.create import CreateFailed
from restprov.authoring.verify.lifetime import Lifetime, is_refusal
from restprov.authoring.verify.samples import Values
from restprov.authoring.verify.slots import Digit, plainest, renamed
from restprov.authoring.verify.trial import Trial
from restprov.values.diagnostics import Diagnostic

# How many spares may be under way, each for the one before it.
_DEEPEST = 5
# How many one sample may try, with those of its spares.
_MOST_SPARES = 30


def make_spare(owner: Trial, name: str, purpose: str, changes: Values) -> str | None:
    """Return the name of a sample that only `owner` uses, like `name` but for the `changes`.

    Asking again for the same `purpose` gives the same one. None says that it can't be made.
    """
    name = owner.shared.samples[name].model or name
    tried = sum(
        one.before == (owner.sample.before or owner.sample.name) for one in owner.shared.samples.values()
    )
    if (key := f"{name} {purpose}") not in owner.spares and tried < _MOST_SPARES:
        owner.spares[key] = None
        _make(owner, key, name, changes)
    spare = owner.spares.get(key)
    return spare.sample.name if spare and spare.sample.name in owner.shared.made else None


def drop_unused_spares(owner: Trial) -> None:
    """Delete the spares that the sample has done without after all."""
    is_wanted = owner.sample.name in owner.shared.made
    used = referred_samples([owner.created, owner.updated])
    spares = [*filter(None, owner.spares.values())]
    for spare in reversed(spares):  # One may refer to another, which was made before it.
        used |= referred_samples(spare.created) if spare.sample.name in used else set()
    if not is_wanted and any(spare.sample.name in used for spare in spares):
        owner.created, owner.updated = owner.sample.created, owner.sample.updated
    for spare in reversed(spares):
        if not (is_wanted and spare.sample.name in used):
            spare.withdraw()
            for ending in reversed(spare.endings):
                ending.clean_up()
        drop_unused_spares(spare)


def _model(owner: Trial, name: str) -> Values | None:
    """Return the values of the sample's object, or the least of them if it comes later in the file."""
    shared, sample = owner.shared, owner.shared.samples[name]
    if name in shared.earlier_than(owner.sample):
        standing = shared.standing.get(name)
        return standing.created if standing and standing.may_make_more else None
    entry, under_way = shared.revisions[sample.resource].entry, (*owner.owners, owner.sample.resource)
    if "delete" not in entry.requests or sample.resource in under_way or len(under_way) > _DEEPEST:
        return None
    return plainest(entry.attributes, sample.created) if sample.data.get("update") else sample.created


def _make(owner: Trial, key: str, name: str, changes: Values) -> None:
    shared = owner.shared
    if (model := _model(owner, name)) is None:
        return
    first, kind = shared.samples[name], f"{name} {changes}"
    # Each repair of a spare may ask for others, so trying a refused one again would multiply the writes.
    if shared.refused_spares.get(kind) is shared.revisions[first.resource]:
        return
    with shared.lock:
        number = next(n for n in range(2, len(shared.names) + 3) if f"{name}_{n}" not in shared.names)
        values = renamed(
            shared.revisions[first.resource].entry.attributes, model | changes, number + max(Digit)
        )
        sample = first._replace(
            name=f"{name}_{number}",
            data={"resource": first.resource, "create": values},
            model=name,
            before=owner.sample.before or owner.sample.name,
        )
        shared.names.add(sample.name)
        shared.samples = shared.samples | {sample.name: sample}
    spare = owner.spares[key] = Trial(sample, shared, (*owner.owners, owner.sample.resource))
    later = referred_samples(values) - set(shared.earlier_than(sample))
    for parent in sorted(name for name in later if not shared.samples[name].before):
        if not (stand_in := make_spare(spare, parent, "", {})):
            return
        values = spare.created = spare.updated = redirected(values, parent, stand_in)
    lifetime = Lifetime(spare)
    with suppress(Diagnostic):  # The owner's own refusal is what gets reported.
        try:
            lifetime.create(values)
        except CreateFailed as failure:
            is_open = is_refusal(failure.error) and not lifetime.obj.stored.state
            if not (is_open and create_somehow(spare, lifetime, failure.error)):
                raise
        spare.result.steps_run.add("create")
        lifetime.keep()
    if sample.name not in shared.made:
        shared.refused_spares[kind] = spare.revision
