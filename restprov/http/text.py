"""Turns a message's bytes into text, and back."""

import json
import re
from contextlib import suppress

_CHARSET = re.compile(r""";\s*charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)


def body_text(content: bytes, content_type: str) -> str:
    """Decode a body in its charset, or else as Unicode. Raises UnicodeDecodeError."""
    unicode = json.detect_encoding(content)
    if charset := _CHARSET.search(content_type):
        # JSON has no charset parameter (RFC 8259, 11), and servers put their default one on UTF-8.
        if "json" in content_type.partition(";")[0].lower():
            with suppress(UnicodeDecodeError):
                return content.decode(unicode)
        try:
            return content.decode(charset[1])
        except UnicodeDecodeError as error:
            error.encoding = charset[1]  # In place of "charmap", which many codecs call themselves.
            raise
        except (LookupError, UnicodeError):  # It names no charset that exists.
            pass
    return content.decode(unicode)


def header_text(value: bytes) -> str:
    """Decode a header so that `header_bytes` restores it: a cookie, a nonce or a link is opaque bytes."""
    return value.decode(errors="surrogateescape")


def header_bytes(text: str) -> bytes:
    """Encode text for a header or a URL, with the bytes that `header_text` kept."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:  # Half an emoji, from an escape in JSON.
        return text.encode(errors="replace")


def readable_header(text: str) -> str:
    """Return a header's value as plain text. One that isn't UTF-8 is in HTTP's old charset, Latin-1."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return header_bytes(text).decode("latin-1")
    return text
