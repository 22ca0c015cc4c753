"""The provider's `token_command`: a program that prints a token, or a Kubernetes ExecCredential."""

import json
import os
import time
from decimal import Decimal
from typing import Any

from restprov.api.call import Call
from restprov.api.program import Output, Program
from restprov.api.tokens import Grant, Send, TokenSource
from restprov.redaction.masks import may_name_secret
from restprov.redaction.secrets import Secrets
from restprov.values.diagnostics import Diagnostic
from restprov.values.documents import dig
from restprov.values.jsontext import parse_json, shape_of
from restprov.values.times import parse_timestamp

_FAILED = 'The provider\'s "token_command" failed'
_LONGEST_QUOTE = 2000
# A shorter argument or variable is more likely a word that the message needs.
_SHORTEST_SECRET = 8
# A lifetime of 0 would mean for ever.
_ONE_USE = Decimal("0.000001")


class CommandToken(TokenSource):
    """Runs the command when a token is due: at first, at its expiry, and after a 401."""

    def is_final(self, error: Diagnostic) -> bool:
        """A command that has never worked isn't run for each object, since each run may take `timeout`."""
        return self._signer is None

    def obtain(self, call: Call, send: Send) -> Grant:
        settings = self.session.settings
        command = settings.arguments["token_command"]
        call.check()
        try:
            program = Program(command)
        except OSError as error:
            raise Diagnostic(_FAILED, f'"{command[0]}" can\'t be run: {error.strerror}.') from None
        with self.session.closing_too(program.kill):
            output = program.wait(call, settings.timeout)
        if output.failure:
            raise Diagnostic(_FAILED, f'"{command[0]}" {output.failure}.{self._quote(command, output)}')
        try:
            return _grant(_text(output.stdout, "strict"))
        except ValueError as error:
            found = "bytes that aren't UTF-8 or UTF-16" if isinstance(error, UnicodeError) else error
            wanted = 'It must print one line with the token, or an ExecCredential with a "status.token".'
            detail = f'"{command[0]}" printed {found}. {wanted}{self._quote(command, output)}'
            raise Diagnostic(_FAILED, detail) from None

    def _quote(self, command: list[str], output: Output) -> str:
        """Return the end of the error output, without whatever secret the program had or printed."""
        secrets = Secrets()
        secrets.include(self.session.secrets)
        known = [part for word in command[1:] for part in (word, word.partition("=")[2])]
        known += [value for name, value in os.environ.items() if may_name_secret(name)]
        printed = _text(output.stdout, "replace")
        known += [printed, *printed.split()]
        secrets.add(*(text for text in known if len(text) >= _SHORTEST_SECRET and not text.startswith("--")))
        text = secrets.mask(_text(output.stderr, "replace"))
        text = "..." * (len(text) > _LONGEST_QUOTE) + text[-_LONGEST_QUOTE:]
        # Indented, so that Terraform doesn't rewrap the lines.
        lines = ("".join(filter(str.isprintable, line.expandtabs())) for line in text.splitlines())
        return " Its error output:\n" + "".join(f"\n  {line}" for line in lines) if text else ""


def _text(content: bytes, errors: str) -> str:
    return content.decode(json.detect_encoding(content), errors).strip()


def _grant(text: str) -> Grant:
    """Read the command's output. Raises ValueError with what it is instead, and none of its values."""
    if not text:
        raise ValueError("nothing")
    if not text.startswith(("{", "[")):
        if not text.isprintable():
            raise ValueError("several lines, or control characters")
        return Grant(text)
    try:
        data: Any = parse_json(text)
    except ValueError:
        raise ValueError("text that starts like JSON and isn't") from None
    token, expiry = (dig(data, ("status", key)) for key in ("token", "expirationTimestamp"))
    if not (isinstance(token, str) and token.strip()):
        has_certificate = dig(data, ("status", "clientCertificateData"))
        raise ValueError("only a client certificate" if has_certificate else f"the shape {shape_of(data)}")
    if expiry is None:
        return Grant(token.strip())
    if (moment := parse_timestamp(expiry)) is None:
        raise ValueError('an "expirationTimestamp" that isn\'t a time')
    return Grant(token.strip(), max(moment - Decimal(time.time()), _ONE_USE))
