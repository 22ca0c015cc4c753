"""Each of the campaign's checks fails when the code is broken on purpose."""

from contextlib import suppress

import pytest

from restprov.api import object_checks
from restprov.api.errors import RequestError
from restprov.api.reply import Reply
from restprov.lifecycle import create, draft, plan, refresh, update
from restprov.lifecycle.private_state import Stored
from tests.reliability.scripts import random_script
from tests.reliability.simulation import shrunk, simulate


def reraise(_, draft, diagnostic):
    raise diagnostic


def swallow_failed_updates(run, self, request, operation):
    with suppress(*[RequestError] * (operation == "update")):
        run(self, request, operation)


def repeat_any_write(send, call, request, *rest, **options):
    return send(call, request._replace(idempotency_key="Ignored"), *rest, **options)


def ignore_drift(real, call, state, private):
    return Stored(real(call, state, private).state and state, private)


# By name: the check that must fail, what is replaced, and its stand-in, which is given the real one first.
MUTANTS = {
    "a failed create keeps and says nothing": ("lost", create, "salvage", reraise),
    "a 5xx means gone": (
        "lost",
        Reply,
        "says_gone",
        lambda real, self, *rest: self.status >= 500 or real(self, *rest),
    ),
    "a login page means gone": (
        "lost",
        Reply,
        "says_gone",
        lambda real, self, *rest: self.is_page or real(self, *rest),
    ),
    "every write is repeated": ("made twice", draft, "send", repeat_any_write),
    "a create takes any name": ("overwritten", create, "_existing", lambda *_: None),
    "a rename takes any name": ("overwritten", update, "_check_new_name", lambda *_: None),
    "a create adopts": ("taken over", create, "_adopt", lambda _, draft, *rest: Stored(draft.values)),
    "a failed update stores the plan": (
        "passed off",
        update,
        "recover",
        lambda _, draft, *rest: Stored(draft.values),
    ),
    "a failed update counts as done": ("false success", draft.Draft, "run", swallow_failed_updates),
    "a refresh ignores drift": ("false success", refresh, "refresh", ignore_drift),
    "every plan replaces": (
        "doesn't converge",
        plan,
        "plan",
        lambda real, *rest: real(*rest)._replace(replaces=[("zone",)]),
    ),
    "any reply is the object": ("destroyed", object_checks, "_holds_object", lambda *_: True),
    "recovery has a bug": ("internal error", update, "recover", lambda *_: {}["missing"]),
}


@pytest.mark.parametrize("name", MUTANTS)
def test_the_campaign_catches_a_mutant(name, monkeypatch):
    check, holder, attribute, mutant = MUTANTS[name]
    real = getattr(holder, attribute)
    with monkeypatch.context() as patch:
        patch.setattr(holder, attribute, lambda *arguments, **options: mutant(real, *arguments, **options))
        trials = (simulate(random_script(seed)) for seed in range(500))
        caught = next((trial for trial in trials if trial.broken and trial.broken.check == check), None)
        assert caught, f'nothing was found to be "{check}"'
        script = shrunk(caught).script
    assert not simulate(script).broken
