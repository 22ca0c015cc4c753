"""Shows each RPC and the HTTP that it caused: log lines, a decoded trace, and raw payloads."""

import itertools
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from restprov.mapping.mapper.compiled import secrets_in
from restprov.mapping.mapper.walk import map_objects
from restprov.mapping.model import Attributes
from restprov.plugin.service.rpc import Rpc, valid_text
from restprov.plugin.stubs import tfplugin6_pb2 as pb
from restprov.rest.report import Exchange
from restprov.values.jsontext import dump_json
from restprov.values.secrets import MASK, Secrets
from restprov.values.types import UNKNOWN, Dynamic, Value

# Any other header may carry a credential, or something made from one.
_HARMLESS_HEADERS = {
    *("accept", "accept-encoding", "content-encoding", "content-length", "content-type", "date", "etag"),
    *("host", "if-match", "link", "location", "retry-after", "user-agent", "x-request-id", "x-total-count"),
}
_writing = threading.Lock()
_dumps = itertools.count(1)


@contextmanager
def watch(method: str, rpc: Rpc, response: Any) -> Iterator[None]:
    exchanges: list[Exchange] = []
    secrets, started, moment = rpc.report.secrets, time.monotonic(), datetime.now(UTC)

    def on_exchange(exchange: Exchange) -> None:
        outcome = exchange.reply.status if exchange.reply else "no reply"
        _log(
            "DEBUG",
            secrets,
            f"{exchange.method} {urlsplit(exchange.url).path}: {outcome} in {exchange.seconds * 1000:.0f} ms",
        )
        exchanges.append(exchange)

    rpc.report.on_exchange = on_exchange
    try:
        yield
    finally:
        seconds, subject = time.monotonic() - started, _subject(rpc.request)
        diagnostics = _diagnostics(response)
        _log("DEBUG", secrets, f"{method} {subject}".strip() + f": {seconds * 1000:.1f} ms")
        for diagnostic in diagnostics:
            _log(
                "WARN" if diagnostic["severity"] == "warning" else "ERROR",
                secrets,
                f"{method}: {diagnostic['summary']}",
            )
        try:
            if folder := os.environ.get("TF_LOG_SDK_PROTO_DATA_DIR"):
                _dump(folder, method, "Request", rpc.request)
                _dump(folder, method, "Response", response)
            if path := os.environ.get("RESTPROV_TRACE"):
                head = {
                    "time": moment.isoformat(),
                    "pid": os.getpid(),
                    "rpc": method,
                    "type": subject or None,
                }
                _append(
                    path,
                    head
                    | {
                        "ms": round(seconds * 1000, 2),
                        **_decoded(rpc, exchanges),
                        "diagnostics": diagnostics,
                    },
                )
        except (OSError, ValueError, RecursionError) as error:
            _log("WARN", secrets, f"{method} couldn't be recorded: {error}")


def _log(level: str, secrets: Secrets, message: str) -> None:
    if os.environ.get("TF_LOG") or os.environ.get("TF_LOG_PROVIDER"):
        line = valid_text(" ".join(secrets.mask(message).split()))
        with _writing:
            sys.stderr.write(f"[{level}] restprov: {line}\n")
            sys.stderr.flush()


def _subject(request: Any) -> str:
    names = ("type_name", "target_type_name", "action_type", "name")
    return next((getattr(request, name) for name in names if hasattr(request, name)), "")


def _diagnostics(response: Any) -> list[dict[str, str]]:
    holder = getattr(response, "completed", response)
    return [
        {
            "severity": pb.Diagnostic.Severity.Name(found.severity).lower(),
            "summary": found.summary,
            "detail": found.detail,
        }
        for found in getattr(holder, "diagnostics", None) or getattr(holder, "diagnostic", ())
    ]


def _decoded(rpc: Rpc, exchanges: list[Exchange]) -> dict[str, Any]:
    secrets = rpc.report.secrets
    for _, attributes, value in rpc.received + rpc.sent:
        if attributes and isinstance(value, dict):
            secrets.add(*secrets_in(attributes, value))
    sides = []
    for values in (rpc.received, rpc.sent):
        grouped: dict[str, list[Any]] = {}
        for field, attributes, value in values:
            grouped.setdefault(field, []).append(MASK if attributes is None else _shown(attributes, value))
        sides.append({field: found[0] if len(found) == 1 else found for field, found in grouped.items()})
    decoded: dict[str, Any] = secrets.mask_data({"request": sides[0], "response": sides[1]}, by_name=False)
    return decoded | {"http": [_exchange(exchange, secrets) for exchange in exchanges]}


def _shown(attributes: Attributes, values: Value) -> Any:
    if not isinstance(values, dict):
        return _marked(values)
    shown = {}
    for attribute in attributes:
        value, inner = values.get(attribute.name), attribute.children
        if attribute.sensitive and value is not None and value is not UNKNOWN:
            value = MASK
        elif inner:
            value = map_objects(attribute, value, None, lambda item, _, inner=inner: _shown(inner, item))  # type: ignore[misc]
        shown[attribute.name] = _marked(value)
    return shown


def _marked(value: Value) -> Any:
    if isinstance(value, Dynamic):
        return _marked(value.value)
    if isinstance(value, dict):
        return {name: _marked(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_marked(item) for item in value]
    return "(unknown)" if value is UNKNOWN else value


def _exchange(exchange: Exchange, secrets: Secrets) -> dict[str, Any]:
    def side(headers: dict[str, str], body: Any) -> dict[str, Any]:
        safe = {name: value if name in _HARMLESS_HEADERS else MASK for name, value in headers.items()}
        shown = MASK if exchange.confidential else secrets.mask_data(body)
        return {"headers": secrets.mask_data(safe), "body": shown}

    reply = exchange.reply
    return {
        "method": exchange.method,
        "url": secrets.mask(exchange.url),
        "status": reply.status if reply else None,
        "ms": round(exchange.seconds * 1000, 2),
        "request": side(exchange.headers, exchange.body),
        "response": side(reply.headers, reply.body) if reply else None,
    }


def _append(path: str, record: dict[str, Any]) -> None:
    # One write to a file opened for appending, so that several provider processes can share it.
    with _writing, open(path, "ab", buffering=0, opener=_private) as file:
        file.write(dump_json(record).encode() + b"\n")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _dump(folder: str, method: str, side: str, message: Any) -> None:
    for field, value in message.ListFields() if message is not None else ():
        if isinstance(value, pb.DynamicValue | pb.RawState):
            content, suffix = (
                (value.json, "json") if value.json else (getattr(value, "msgpack", b""), "msgpack")
            )
            os.makedirs(folder, mode=0o700, exist_ok=True)
            name = f"{time.time_ns() // 10**6}_{os.getpid()}_{next(_dumps):06}_{method}_{side}_{field.name.title().replace('_', '')}"
            with open(os.path.join(folder, f"{name}.{suffix}"), "xb", opener=_private) as file:
                file.write(content)
        elif field.message_type and hasattr(value, "ListFields"):
            _dump(folder, method, side, value)
        elif field.name == "imported_resources":
            _dump(folder, method, side, value[0])
