"""The one request runner: retries, and the verdict on a reply."""

from restprov.mapping.language.expression import Condition
from restprov.mapping.language.scope import Scope
from restprov.mapping.model import Entry, Request
from restprov.rest.build import Overrides
from restprov.rest.call import Call
from restprov.rest.delivery import Delivery
from restprov.rest.headers import retry_after
from restprov.rest.reply import Gone, NoReply, Reply, RequestError
from restprov.rest.urls import authority_of, request_line, resolve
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
    """Returns the reply and the scope that sees it, or raises RequestError; Gone if `gone` holds.

    A request that `makes_object` is never repeated after a lost reply, without an idempotency key.
    """
    sending = _Sending(call, request, scope, overrides, makes_object)
    try:
        reply, seen = sending.until_settled()
        sending.judge(reply, seen, gone)
    except Exception as error:
        if request.safe or not (sending.earlier_may_have_acted or sending.may_have_acted):
            raise
        diagnostic = as_diagnostic(error)
        failure = (
            diagnostic
            if isinstance(diagnostic, RequestError)
            else RequestError(diagnostic.summary, diagnostic.detail, None)
        )
        failure.uncertain = True
        raise failure from None
    finally:
        if not request.safe and not overrides.signs_in:
            call.session.note_write()
    if request.warn:
        _pass_on_warnings(call, request, reply, seen)
    return reply, seen


class _Sending:
    def __init__(
        self, call: Call, request: Request, scope: Scope, overrides: Overrides, makes_object: bool
    ) -> None:
        self.call = call
        self.request = request
        self.scope = scope
        self.overrides = overrides
        self.delivery = Delivery(call, request, scope, overrides)
        repeatable = request.safe or overrides.signs_in or bool(request.idempotency_key)
        idempotent = request.method in ("PUT", "DELETE") or request.encoding == "merge_patch"
        self.repeats_if_lost = repeatable or (idempotent and not makes_object)
        puts_by_name = request.method == "PUT" and _is_named_by_configuration(call.entry)
        self.repeats_if_refused = self.repeats_if_lost or puts_by_name
        # Whether the API may have carried out the latest try, and one before it.
        self.may_have_acted = self.earlier_may_have_acted = False

    def until_settled(self) -> tuple[Reply, Scope]:
        call, tries = self.call, 0
        while True:
            tries += 1
            is_last, asked_for = tries > call.session.settings.max_retries, None
            count = f"It was tried {tries} times." if tries > 1 else ""
            self.earlier_may_have_acted |= self.may_have_acted
            try:
                reply = self.delivery.attempt()
            except NoReply as lost:
                self.may_have_acted = lost.sent
                if is_last or not lost.passing or (lost.sent and not self.repeats_if_lost):
                    raise self._silence(lost, count) from None
            else:
                # A form's usual answer to a success is a 302 or 303.
                self.may_have_acted = reply.status < 300 or reply.status >= 500 or reply.status in (302, 303)
                seen = reply.select(self.request, self.scope)
                call.mapper.hide_reply(call.report.secrets, reply.object, seen)
                if not self._worth_repeating(reply, seen):
                    return reply, seen
                asked_for = retry_after(reply.headers)
                if is_last:
                    raise self._refusal(reply, count)
                if asked_for and asked_for > MAX_RETRY_AFTER:
                    raise self._refusal(reply, f"The API asks to wait {asked_for:.0f}s.")
                if asked_for and reply.status == 429:
                    call.session.pace.hold_back(asked_for)
            call.sleep(_back_off(tries, asked_for))

    def _worth_repeating(self, reply: Reply, seen: Scope) -> bool:
        if self.request.retry.holds(seen):
            return True
        passing = reply.status == 429 or (reply.status in _GATEWAY_ERRORS and self.repeats_if_refused)
        return passing and not self.request.ok.holds(seen)

    def judge(self, reply: Reply, seen: Scope, gone: Condition | None) -> None:
        request, is_success = self.request, 200 <= reply.status < 300
        # An expression meant for one object, such as `!response.body.id`, holds for any array.
        has_items = self.overrides.lists and is_success and isinstance(reply.object, list) and reply.object
        if gone and not has_items and reply.says_gone(gone, seen):
            raise Gone("The object doesn't exist", f"{reply}.", reply)
        if (reply.is_page or not is_success) and not request.ok.holds(seen):
            raise self._refusal(reply, self._advice(reply))
        self.may_have_acted = True  # From here on, a fault is the mapping's.
        if request.failed.holds(seen):
            self.may_have_acted = False
            raise self._refusal(reply, f'The request\'s "failed" holds: {request.failed}.')

    def _advice(self, reply: Reply) -> str:
        if reply.status < 300:
            return f'That may be a login page. If it means success, say "ok: {reply.status}".'
        if not reply.is_redirect:
            return ""
        target = request_line("", resolve(reply.url, reply.headers["location"]))
        if self.overrides.signs_in:
            return f'It points to {target}. If that means success, say "ok: {reply.status}".'
        return f"It points to {target}; writes never follow a redirect."

    def _refusal(self, reply: Reply, remark: str) -> RequestError:
        signs_in = self.overrides.signs_in
        # The reply to a login may hold a token that we know nothing of.
        quote = "" if signs_in and reply.status < 400 else reply.quote(self.call.report.secrets)
        detail = f"{reply}{': ' + quote if quote else '.'}\n{remark}".rstrip()
        return RequestError("Signing in failed" if signs_in else "The API refused the request", detail, reply)

    def _silence(self, lost: NoReply, remark: str) -> RequestError:
        built = self.delivery.built
        detail = f"{request_line(built.method, built.url)} got no reply from {authority_of(built.origin)}"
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
