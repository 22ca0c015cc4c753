"""What an API answered, and how that reads as an error."""

import re
from typing import Any
from urllib.parse import urlsplit

import httpx

from restprov.mapping.language.expression import AMBIENT_SCOPE, Condition, Scope
from restprov.mapping.model import Request
from restprov.values.diagnostics import Problem
from restprov.values.jsontext import dump_json, parse_json, shape_of
from restprov.values.secrets import Secrets

_MESSAGE_KEYS = ("message", "error", "error_description", "errorMessage", "detail", "reason", "title")
_LONGEST_QUOTE = 1000
_HTML = re.compile(
    r"\s*(<!--.{0,500}?-->\s*)?<(!doctype\s+html|html|head|body|form|meta|script|title|h1)\b", re.I | re.S
)


class Reply:
    def __init__(self, raw: httpx.Response, content: bytes) -> None:
        self.raw = raw
        self.method = raw.request.method
        self.url = str(raw.request.url)
        self.status = raw.status_code
        self.headers = headers = dict(raw.headers.items())
        text = content.decode(raw.encoding or "utf-8", errors="replace")
        self.is_blank = not text or text.isspace()
        self.body = None if self.is_blank else _parse(text.removeprefix("\ufeff"), headers)
        self.object = self.body
        # Why `select` gave nothing, for whoever needs the object.
        self.select_fault: Problem | None = None
        # The URL first asked for, if a redirect led from it to this reply.
        self.redirected_from: str | None = None

    @property
    def response(self) -> dict[str, Any]:
        """What `response` holds in expressions."""
        return {"status": self.status, "headers": self.headers, "body": self.body, "object": self.object}

    @property
    def is_page(self) -> bool:
        """A web page, such as a gateway's login form."""
        return isinstance(self.body, str) and bool(_HTML.match(self.body))

    def select(self, request: Request, scope: Scope) -> Scope:
        """Picks out the object, and returns the scope that sees this reply."""
        if request.select and self.body is not None:
            AMBIENT_SCOPE.set({**scope, "response": self.response})
            try:
                self.object = request.select.apply(self.body)
            except Problem as problem:
                self.object, self.select_fault = None, problem
        scope = {**scope, "response": self.response}
        AMBIENT_SCOPE.set(scope)
        return scope

    def says_gone(self, gone: Condition, scope: Scope) -> bool:
        if self.status in gone.statuses:
            return True
        # An expression such as `response.body.id == null` holds for these too, and they prove nothing.
        cut_off = isinstance(self.body, str) and self.body.lstrip().startswith(("{", "["))
        refused = self.status in (401, 403, 429) or self.status >= 500 or 300 <= self.status < 400
        return not (refused or cut_off or (self.is_page and self.status < 300)) and gone.holds(scope)

    def __str__(self) -> str:
        phrase = httpx.codes.get_reason_phrase(self.status)
        return f"{request_line(self.method, self.url)} answered {self.status} {phrase}".rstrip()

    def quote(self, secrets: Secrets) -> str:
        """The API's own message."""
        if self.is_page:
            title = re.search(r"<title[^>]*>([^<]*)", str(self.body), re.IGNORECASE)
            text = "an HTML page" + (f', "{secrets.mask(title[1]).strip()}"' if title else "")
        else:
            text = _message(secrets.mask_data(self.body))
        # Cut only after masking, or half a secret would pass.
        text = re.sub(r"[\x00-\x20\x7f-\x9f]+", " ", text).strip()
        return text[:_LONGEST_QUOTE] + "..." * (len(text) > _LONGEST_QUOTE)

    def lacks(self, wanted: str, request: Request) -> Problem:
        """The error for a reply that doesn't hold what the request was for."""
        if self.select_fault:
            return self.select_fault.add(
                f"{self}{' with text that is not JSON' * isinstance(self.body, str)}."
            )
        body = "no body" if self.is_blank else "text that isn't JSON" if isinstance(self.body, str) else None
        source = (
            f'"select" {request.select}'
            if request.select
            else f'The request ({request.place}) has no "select", and'
        )
        detail = (
            f"{self} with {body or 'the shape ' + shape_of(self.body)}.\n"
            f'{source} gives {shape_of(self.object, 1)}, not {wanted}. Write a "select" that finds it. '
            'If this is how the API says that nothing is there, declare that in "gone".'
        )
        return Problem("The API's reply doesn't fit the mapping", detail)


class Failure(Problem):
    """A request that didn't succeed."""

    def __init__(self, summary: str, detail: str, reply: Reply | None, *, uncertain: bool = False) -> None:
        super().__init__(summary, detail)
        self.reply = reply
        # The API may have carried it out all the same.
        self.uncertain = uncertain


class Gone(Failure):
    """The object doesn't exist."""


def request_line(method: str, url: str) -> str:
    return f"{method} {urlsplit(url).path or '/'}"


def _parse(text: str, headers: dict[str, str]) -> Any:
    try:
        data = parse_json(text)
    except ValueError:
        return text
    # As plain text, 1.10 or 12e345 is a version or an ID, and no number.
    exact = isinstance(data, dict | list | str | int | None)
    return data if exact or "json" in headers.get("content-type", "") else text


def _message(body: Any) -> str:
    if not isinstance(body, dict):
        return body if isinstance(body, str) else "" if body is None else dump_json(body)
    said = [key for key in _MESSAGE_KEYS if isinstance(body.get(key), str)]
    rest = {key: value for key, value in body.items() if key not in said and value}
    return " ".join([": ".join(body[key] for key in said), dump_json(rest) if rest else ""])
