"""Passes a request through its signer to the HTTP client, and records each round trip."""

import time

from restprov.api.call import Call
from restprov.api.reply import Reply
from restprov.api.report import Exchange
from restprov.http.auth.signer import Signer
from restprov.http.messages import HttpRequest


def sign_and_exchange(call: Call, request: HttpRequest, signer: Signer) -> Reply:
    """Send each request that the signer's flow yields, and return the last reply. Raises NoReply."""
    flow = signer.flow(request)
    signed = next(flow)
    while True:
        reply = exchange(call, signed)
        try:
            signed = flow.send(reply)
        except StopIteration:
            return reply


def exchange(call: Call, request: HttpRequest) -> Reply:
    """Make one round trip in its turn, and report it for the log and the trace, also if it fails."""
    client, reply = call.session.client, None
    client.rate_limiter.wait_for_turn(call)
    call.check()
    started = time.monotonic()
    try:
        reply = Reply(client.send(request, call))
        call.report.secrets.learn(reply.response)
        return reply
    finally:
        call.report.exchanged(Exchange(request, reply, time.monotonic() - started))
