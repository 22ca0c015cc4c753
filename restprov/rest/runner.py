"""The one request runner: auth, rate limit, retries, redirects, and the verdict on a reply."""

import random
import time
from typing import Any

import httpx

from restprov.mapping.language.expression import Condition, Scope
from restprov.mapping.model import Request
from restprov.rest.auth import signer_for
from restprov.rest.build import Overrides, build, foreign_origin, resolve
from restprov.rest.call import Call
from restprov.rest.connections import NoReply
from restprov.rest.headers import retry_after
from restprov.rest.reply import Failure, Gone, Reply, request_line
from restprov.rest.report import Exchange
from restprov.rest.session import origin_of
from restprov.values.diagnostics import Problem
from restprov.values.jsontext import as_text

MAX_REDIRECTS = 10
MAX_RETRY_AFTER = 600
_FIRST_BACK_OFF, _LONGEST_BACK_OFF = 0.5, 30.0
_GATEWAY_ERRORS = (502, 503, 504)
_REDIRECTS = (301, 302, 303, 307, 308)
_AS_WRITTEN = Overrides()


def send(
    call: Call,
    request: Request,
    scope: Scope,
    overrides: Overrides = _AS_WRITTEN,
    *,
    gone: Condition | None = None,
    makes_object: bool = False,
) -> tuple[Reply, Scope]:
    """Returns the reply and the scope that sees it, or raises Failure; Gone if `gone` holds.

    A request that `makes_object` is never repeated after a lost reply, without an idempotency key.
    """
    sending = _Sending(call, request, scope, overrides, makes_object)
    try:
        reply, seen = sending.until_settled()
        sending.judge(reply, seen, gone)
    except Problem as problem:
        if not sending.uncertain or request.safe:
            raise
        # Whatever ended it, an earlier try may have been carried out.
        failure = problem if isinstance(problem, Failure) else Failure(problem.summary, problem.detail, None)
        failure.uncertain = True
        raise failure from None
    finally:
        if not request.safe and not overrides.signs_in:
            call.session.note_write()
    return reply, seen


class _Sending:
    def __init__(
        self, call: Call, request: Request, scope: Scope, overrides: Overrides, makes_object: bool
    ) -> None:
        self.call = call
        self.request = request
        self.scope = scope
        self.signs_in = overrides.signs_in
        self.built, self.body = build(call.session, call.entry, request, scope, overrides)
        auth = request.auth or (None if self.signs_in else call.session.settings.provider.auth)
        self.signer = signer_for(call.session, auth)
        repeatable = request.safe or self.signs_in or bool(request.idempotency_key)
        idempotent = request.method in ("PUT", "DELETE") or request.encoding == "merge_patch"
        self.repeats_if_lost = repeatable or (idempotent and not makes_object)
        self.repeats_if_refused = repeatable or (idempotent and (request.method == "PUT" or not makes_object))
        self.uncertain = False

    def until_settled(self) -> tuple[Reply, Scope]:
        session, tries = self.call.session, 0
        while True:
            tries += 1
            is_last = tries > session.settings.max_retries
            delay = min(_FIRST_BACK_OFF * 2 ** min(tries - 1, 10), _LONGEST_BACK_OFF) * random.uniform(0.5, 1)
            try:
                reply = self._follow_redirects()
            except NoReply as lost:
                self.uncertain |= lost.sent
                if is_last or not lost.passing or (lost.sent and not self.repeats_if_lost):
                    line = request_line(self.built.method, str(self.built.url))
                    detail = f"{line} got no reply from {self.built.url.netloc.decode()}: {lost}."
                    raise Failure(
                        "The API didn't answer", detail + f" It was tried {tries} times." * (tries > 1), None
                    ) from None
            else:
                seen = reply.select(self.request, self.scope)
                self.call.mapper.hide_reply(self.call.report.secrets, reply.object)
                asked_for = retry_after(reply.headers)
                if not self._worth_repeating(reply, seen):
                    return reply, seen
                self.uncertain |= reply.status >= 500 or reply.status < 300
                if is_last or (asked_for or 0) > MAX_RETRY_AFTER:
                    why = (
                        f"It was tried {tries} times."
                        if is_last
                        else f"The API asks to wait {asked_for:.0f}s."
                    )
                    raise self._failure(reply, why)
                if asked_for is not None:
                    delay = asked_for + random.uniform(0, _FIRST_BACK_OFF) * min(tries / 4, 1)
                    if reply.status == 429:
                        session.hold_back(asked_for)
            self.call.sleep(delay)

    def _worth_repeating(self, reply: Reply, seen: Scope) -> bool:
        if self.request.retry.holds(seen):
            return True
        passing = reply.status == 429 or (reply.status in _GATEWAY_ERRORS and self.repeats_if_refused)
        return passing and not self.request.ok.holds(seen)

    def judge(self, reply: Reply, seen: Scope, gone: Condition | None) -> None:
        request = self.request
        if gone and reply.says_gone(gone, seen):
            raise Gone("The object doesn't exist", f"{reply}.", reply)
        is_success = 200 <= reply.status < 300
        if not (is_success and not reply.is_page) and not request.ok.holds(seen):
            self.uncertain |= is_success or reply.status >= 500 or reply.status in (302, 303)
            if is_success:
                raise self._failure(reply, 'That may be a login page. If it means success, say "ok: 200".')
            moved = f"It points to {request_line('', reply.headers.get('location', '')).strip()}; "
            raise self._failure(
                reply, f"{moved}writes never follow a redirect." * (reply.status in _REDIRECTS)
            )
        was_uncertain, self.uncertain = self.uncertain, True  # From here on, a fault is the mapping's.
        if request.failed.holds(seen):
            self.uncertain = was_uncertain
            raise self._failure(reply, f'The request\'s "failed" holds: {request.failed}.')
        warnings = request.warn.evaluate(seen) if request.warn else None
        for warning in warnings if isinstance(warnings, list) else [warnings]:
            if warning:
                self.call.report.warn("The API warns", f"{reply}: {as_text(warning)}")

    def _failure(self, reply: Reply, remark: str) -> Failure:
        # The reply to a login may hold a token that we know nothing of.
        quote = "" if self.signs_in and reply.status < 300 else reply.quote(self.call.report.secrets)
        detail = f"{reply}{': ' + quote if quote else '.'}" + (f"\n{remark}" if remark else "")
        return Failure("Signing in failed" if self.signs_in else "The API refused the request", detail, reply)

    def _follow_redirects(self) -> Reply:
        built = self.built
        for _ in range(MAX_REDIRECTS + 1):
            reply = self._signed(built)
            reply.redirected_from = None if built is self.built else str(self.built.url)
            follows = self.request.safe and not self.signs_in and reply.status not in self.request.ok.statuses
            is_gone = reply.status in self.call.entry.gone.statuses
            if not follows or is_gone or reply.status not in _REDIRECTS or "location" not in reply.headers:
                return reply
            target = resolve(reply.url, reply.headers["location"])
            if origin_of(target) not in self.call.session.origins:
                raise foreign_origin(target, f"{reply}, and that redirect")
            built = _copy(built, target, as_get=reply.status == 303)
        raise Failure("Too many redirects", f"{reply}, after {MAX_REDIRECTS} redirects.", None)

    def _signed(self, built: httpx.Request) -> Reply:
        if self.signer is None:
            return self._exchange(built)
        flow = self.signer.flow(self.call, built)
        outgoing = next(flow)
        while True:
            reply = self._exchange(outgoing)
            try:
                outgoing = flow.send(reply.raw)
            except StopIteration:
                return reply

    def _exchange(self, built: httpx.Request) -> Reply:
        call, session, reply = self.call, self.call.session, None
        if wait := session.take_turn():
            call.sleep(wait)
        call.check()
        started = time.monotonic()
        seconds = (
            min(session.settings.timeout, max(call.deadline - started, 0.01))
            if call.deadline
            else session.settings.timeout
        )
        try:
            reply = Reply(
                *session.connections.exchange(built, seconds, call.stopping, safe=self.request.safe)
            )
            call.report.secrets.learn(reply.response)
            return reply
        finally:
            if call.report.on_exchange:
                took = time.monotonic() - started
                call.report.on_exchange(
                    Exchange(
                        built.method,
                        str(built.url),
                        dict(built.headers.items()),
                        self.body,
                        reply,
                        took,
                        self.signs_in,
                    )
                )


def _copy(built: httpx.Request, url: str, *, as_get: bool) -> httpx.Request:
    dropped = (b"host", b"content-length", b"cookie", *([b"content-type"] if as_get else []))
    headers = [header for header in built.headers.raw if header[0].lower() not in dropped]
    content: Any = None if as_get else built.content or None
    try:
        return httpx.Request("GET" if as_get else built.method, url, headers=headers, content=content)
    except httpx.InvalidURL:
        raise foreign_origin("", "A redirect") from None
