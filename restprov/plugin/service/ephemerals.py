"""The RPCs of ephemeral resources."""

import time
from typing import TYPE_CHECKING

from restprov.lifecycle.plan import plan_new
from restprov.lifecycle.validate import validate
from restprov.plugin.service.rpc import Rpc
from restprov.plugin.stubs import tfplugin6_pb2 as pb

if TYPE_CHECKING:
    from restprov.lifecycle.ephemeral import Leases


def _leases(rpc: Rpc) -> "Leases":
    from restprov.lifecycle.ephemeral import Leases

    with rpc.instance.guard:
        rpc.instance.leases = rpc.instance.leases or Leases()
        return rpc.instance.leases


def validate_ephemeral_resource_config(
    rpc: Rpc, response: pb.ValidateEphemeralResourceConfig.Response
) -> None:
    mapper = rpc.instance.mapper("ephemeral resource", rpc.request.type_name)
    rpc.report.problems += validate(mapper.attributes, rpc.config(mapper))


def open_ephemeral_resource(rpc: Rpc, response: pb.OpenEphemeralResource.Response) -> None:
    mapper = rpc.instance.mapper("ephemeral resource", rpc.request.type_name)
    config = rpc.config(mapper)
    if rpc.defers(response) or rpc.instance.is_unknown:
        # It is opened again at apply, and until then its results may be unknown.
        result = plan_new(mapper.attributes, config)
    else:
        response.private, result, seconds = _leases(rpc).open(rpc.call(mapper), config)
        _renew_in(response, seconds)
    rpc.encode(response.result, "result", mapper.attributes, result)


def renew_ephemeral_resource(rpc: Rpc, response: pb.RenewEphemeralResource.Response) -> None:
    response.private = rpc.request.private
    _renew_in(response, _leases(rpc).renew(rpc.request.private, rpc.report))


def close_ephemeral_resource(rpc: Rpc, response: pb.CloseEphemeralResource.Response) -> None:
    _leases(rpc).close(rpc.request.private, rpc.report)


def _renew_in(
    response: pb.OpenEphemeralResource.Response | pb.RenewEphemeralResource.Response, seconds: float | None
) -> None:
    if seconds is not None:
        response.renew_at.FromMilliseconds(int((time.time() + seconds) * 1000))
