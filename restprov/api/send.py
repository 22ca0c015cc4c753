"""The one request runner: retries, and the verdict on a reply."""

from collections.abc import Iterator
from contextlib import contextmanager

from restprov.api.build import Built, Overrides, build
from restprov.api.call import Call
from restprov.api.delivery import Delivery
from restprov.api.errors import Gone, RequestError
from restprov.api.reply import Reply
from restprov.http.headers import retry_after
from restprov.http.messages import HttpRequest, NoReply
from restprov.http.urls import authority_of, request_line, resolve
from restprov.mapping.language.expression import Condition
from restprov.mapping.language.scope import Scope
from restprov.mapping.model import Entry, Request
from restprov.values.diagnostics import Diagnostic, as_diagnostic
from restprov.values.jsontext import as_text

MAX_RETRY_AFTER = 600
_FIRST_BACK_OFF, _LONGEST_BACK_OFF = 0.5, 30.0
_GATEWAY_ERRORS = (502, 503, 504)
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
    """Send the request, with retries. Return the reply and the scope that sees it.

    Raises RequestError, or Gone if `gone` holds.
    """
    sender = Sender(call, request, gone=gone, makes_object=makes_object)
    while True:
        if answer := sender.attempt(scope, overrides):
            return answer


class Sender:
    """Sends one request of the mapping, a try at a time, so that a caller can rebuild it between tries.

    A request that `makes_object` is never repeated after a lost reply, unless it has an idempotency key.
    """

    def __init__(
        self, call: Call, request: Request, gone: Condition | None = None, makes_object: bool = False
    ) -> None:
        self._call = call
        self._request = request
        self._gone = gone
        self._makes_object = makes_object
        # The latest try's HTTP request, and what it was built from.
        self._built: Built | None = None
        self._scope: Scope = {}
        self._overrides = _AS_WRITTEN
        self._tries = self._retries = 0
        # Whether the API may have carried out the latest try, and one before it.
        self._latest_may_have_acted = self._earlier_may_have_acted = False

    @property
    def may_have_acted(self) -> bool:
        """Whether the API may have carried out any try so far."""
        return self._earlier_may_have_acted or self._latest_may_have_acted

    @property
    def added_headers(self) -> set[str]:
        """The lower-case names of those in `Overrides.headers` that the latest try carried."""
        return self._built.added_headers if self._built else set()

    def attempt(self, scope: Scope, overrides: Overrides = _AS_WRITTEN) -> tuple[Reply, Scope] | None:
        """Build the request and try it once. Return or raise as `send` does.

        None asks for another try, after the back-off has been slept.
        """
        self._earlier_may_have_acted, self._latest_may_have_acted = self.may_have_acted, False
        with self._marking_uncertain():
            built = self._build(scope, overrides)
            delivery = Delivery(self._call, self._request, self._scope, self._overrides, built)
            try:
                answer = self._try(delivery)
            finally:
                if not self._request.safe and not self._overrides.signs_in:
                    self._call.session.note_write()
        if answer and self._request.warn:
            _pass_on_warnings(self._call, self._request, *answer)
        return answer

    def back_off(self) -> bool:
        """Sleep before another try, after a refusal that `attempt` raised. False if no retry is left."""
        if self._is_last:
            return False
        with self._marking_uncertain():
            self._sleep(None)
        return True

    @contextmanager
    def _marking_uncertain(self) -> Iterator[None]:
        """Turn any error into an uncertain RequestError, if the API may have carried out a write."""
        try:
            yield
        except Exception as error:
            if self._request.safe or not self.may_have_acted:
                raise
            failure = as_diagnostic(error)
            if not isinstance(failure, RequestError):
                failure = RequestError(failure.summary, failure.detail, None)
            failure.uncertain = True
            raise failure from None

    def _build(self, scope: Scope, overrides: Overrides) -> Built:
        """Build the request anew, unless the API may have to recognise it by its idempotency key."""
        call, earlier = self._call, self._built
        if earlier and self._request.idempotency_key and self.may_have_acted:
            return earlier
        body = earlier.body if earlier else None
        self._built = build(call.session, call.entry, self._request, scope, overrides, body)
        self._scope, self._overrides = scope, overrides
        return self._built

    def _try(self, delivery: Delivery) -> tuple[Reply, Scope] | None:
        call = self._call
        self._tries += 1
        count = f"It was tried {self._tries} times." if self._tries > 1 else ""
        try:
            reply = delivery.attempt()
        except NoReply as lost:
            self._latest_may_have_acted = lost.sent
            if self._is_last or not lost.passing or (lost.sent and not self._repeats_if_lost):
                raise _silence(delivery.built, lost, count) from None
            self._sleep(None)
            return None
        # A form's usual answer to a success is a 302 or 303.
        self._latest_may_have_acted = reply.status < 300 or reply.status >= 500 or reply.status in (302, 303)
        seen = reply.select(self._request, self._scope)
        call.mapper.hide_reply(call.report.secrets, reply.object, seen)
        if not self._worth_repeating(reply, seen):
            self._judge(reply, seen)
            return reply, seen
        asked_for = retry_after(reply.headers)
        if self._is_last:
            raise self._refusal(reply, count)
        if asked_for and asked_for > MAX_RETRY_AFTER:
            raise self._refusal(reply, f"The API asks to wait {asked_for:.0f}s.")
        if asked_for and reply.status == 429:
            call.session.rate_limiter.hold_back(asked_for)
        self._sleep(asked_for)
        return None

    def _sleep(self, asked_for: float | None) -> None:
        self._retries += 1
        self._call.sleep(_back_off(self._retries, asked_for))

    @property
    def _is_last(self) -> bool:
        return self._retries >= self._call.session.settings.max_retries

    @property
    def _repeats_if_lost(self) -> bool:
        """Whether it is harmless to send again what the API may have carried out."""
        request = self._request
        repeatable = request.safe or self._overrides.signs_in or bool(request.idempotency_key)
        idempotent = request.method in ("PUT", "DELETE") or request.encoding == "merge_patch"
        return repeatable or (idempotent and not self._makes_object)

    @property
    def _repeats_after_gateway_error(self) -> bool:
        puts_by_name = self._request.method == "PUT" and _is_named_by_configuration(self._call.entry)
        return self._repeats_if_lost or puts_by_name

    def _worth_repeating(self, reply: Reply, seen: Scope) -> bool:
        if self._request.retry.holds(seen):
            return True
        passing = reply.status == 429 or (
            reply.status in _GATEWAY_ERRORS and self._repeats_after_gateway_error
        )
        return passing and not self._request.ok.holds(seen)

    def _judge(self, reply: Reply, seen: Scope) -> None:
        request, gone, is_success = self._request, self._gone, 200 <= reply.status < 300
        # An expression meant for one object, such as `!response.body.id`, holds for any array.
        has_items = self._overrides.lists and is_success and isinstance(reply.object, list) and reply.object
        if gone and not has_items and reply.says_gone(gone, seen):
            raise Gone("The object doesn't exist", f"{reply}.", reply)
        if (reply.is_page or not is_success) and not request.ok.holds(seen):
            raise self._refusal(reply, self._advice(reply))
        self._latest_may_have_acted = True  # From here on, a fault is the mapping's.
        if request.failed.holds(seen):
            self._latest_may_have_acted = False
            raise self._refusal(reply, f'The request\'s "failed" holds: {request.failed}.')

    def _advice(self, reply: Reply) -> str:
        if reply.status < 300:
            return f'That may be a login page. If it means success, say "ok: {reply.status}".'
        if not reply.is_redirect:
            return ""
        target = request_line("", resolve(reply.url, reply.headers["location"]))
        if self._overrides.signs_in:
            return f'It points to {target}. If that means success, say "ok: {reply.status}".'
        return f"It points to {target}; writes never follow a redirect."

    def _refusal(self, reply: Reply, remark: str) -> RequestError:
        signs_in = self._overrides.signs_in
        # The reply to a login may hold a token that we know nothing of.
        quote = "" if signs_in and reply.status < 400 else reply.quote(self._call.report.secrets)
        detail = f"{reply}{': ' + quote if quote else '.'}\n{remark}".rstrip()
        return RequestError("Signing in failed" if signs_in else "The API refused the request", detail, reply)


def _silence(message: HttpRequest, lost: NoReply, remark: str) -> RequestError:
    detail = f"{request_line(message.method, message.url)} got no reply from {authority_of(message.origin)}"
    return RequestError("The API didn't answer", f"{detail}: {lost}. {remark}".rstrip(), None)


def _is_named_by_configuration(entry: Entry) -> bool:
    """Then a second PUT meets the object that the first one made, and can't make another."""
    return "create" in entry.requests and not any(
        attribute.computed and attribute.default is None for attribute in map(entry.attribute, entry.identity)
    )


def _back_off(tries: int, asked_for: float | None) -> float:
    from random import uniform

    if asked_for is not None:
        return asked_for + uniform(0, _FIRST_BACK_OFF) * min(tries / 4, 1)
    return min(_FIRST_BACK_OFF * 2.0 ** min(tries - 1, 10), _LONGEST_BACK_OFF) * uniform(0.5, 1)


def _pass_on_warnings(call: Call, request: Request, reply: Reply, seen: Scope) -> None:
    assert request.warn is not None
    try:
        warnings = request.warn.evaluate(seen)
    except Diagnostic as diagnostic:  # The request has succeeded, and an error now would disown what it made.
        call.report.warn(diagnostic.summary, diagnostic.detail)
        return
    for warning in filter(None, warnings if isinstance(warnings, list) else [warnings]):
        call.report.warn("The API warns", f"{reply}: {as_text(warning)}")
