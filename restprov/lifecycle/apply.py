"""ApplyResourceChange: carries out a plan."""

from restprov.api.call import Call
from restprov.api.census import Census
from restprov.lifecycle.create import create
from restprov.lifecycle.delete import delete
from restprov.lifecycle.plan import forgetting
from restprov.lifecycle.private_state import Stored
from restprov.lifecycle.read import check_address
from restprov.lifecycle.update import update
from restprov.mapping.mapper.walk import Object
from restprov.values.diagnostics import as_diagnostic


def apply(call: Call, config: Object | None, prior: Stored, planned: Object | None) -> Stored:
    """Create, update or delete the object. Errors go to the call's report, beside the state that is right."""
    call.hide(config, prior.state, planned)
    try:
        if planned is not None and config is not None:
            if prior.state is None:
                return create(call, planned, config)
            check_address(call, prior.state, prior.private)
            return update(call, prior.state, planned, config, prior.private)
        if "delete" not in call.entry.requests:
            call.report.diagnostics.append(forgetting(call.entry))
        elif prior.state is not None:
            check_address(call, prior.state, prior.private)
            delete(call, prior.state)
        if prior.state is not None:
            Census.of(call).forget(call, prior.state)
        return Stored(None)
    except Exception as error:
        call.report.diagnostics.append(as_diagnostic(error))
        return prior
