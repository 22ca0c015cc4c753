"""The kinds of text that APIs ask for, each with the names and words that give it away.

Hosts, mail addresses and network addresses come from the ranges that are reserved for examples (RFC 2606,
5737, 3849 and 7042), so that a server which acts on one reaches nobody.
"""

import base64
import re
import secrets
import uuid
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

# Starts every name, so that whoever finds an object on a server knows where it came from.
PREFIX = "restprov"
DOMAIN = "example.com"
_CHOICES = r"one of|(supported|allowed|valid|possible|permitted) (values|options|choices)"
_CHOICES += r"|(should|must) be(?= ['\"])"


class Kind(NamedTuple):
    # Matches the end of an attribute's name, from the start of a word.
    names: str
    # Matches a `format`, a description or a refusal that asks for it.
    words: str
    # Makes a text from a name with the prefix, and a number that tells the values of one resource apart.
    make: Callable[[str, int], str]
    # Its words are too common to mean much in a description.
    is_vague: bool = False


def _day(number: int) -> str:
    """A day in the future, since an expiry can't be in the past."""
    return (date(2040, 1, 1) + timedelta(days=number)).isoformat()


def _ssh_key(_name: str, _number: int) -> str:
    """A public key whose private half is thrown away, so that it lets nobody in."""
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    return (
        Ed25519PrivateKey.generate()
        .public_key()
        .public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
        .decode()
    )


def _one_of(*choices: str) -> Callable[[str, int], str]:
    return lambda _, number: choices[number % len(choices)]


SECRET = Kind("secret", r"\bsecret\b", lambda *_: secrets.token_hex(12))
PATH = Kind("path", r"absolute path|json-pointer|start with .?/", lambda name, _: f"/{name}")
URL = Kind(
    "url|uri|website|homepage|endpoint|link|remote_address",
    r"\b(url|uri)\b",
    lambda name, _: f"https://{DOMAIN}/{name}",
)
KINDS = (
    Kind("e?mail|e?mail_address", r"\be-?mail\b", lambda name, _: f"{name}@{DOMAIN}"),
    URL,
    Kind(
        "url_by_address",
        r"(n't|not|unable to) resolve|getaddrinfo|no such host",
        lambda name, _: f"https://192.0.2.1/{name}",
    ),
    Kind("mac|mac_address", r"\bmac\b", lambda _, n: f"00:00:5E:00:53:{n % 256:02X}"),
    Kind("wwn", r"\bwwn\b", lambda _, n: f"02:00:5E:EF:10:00:00:{n % 256:02X}"),
    Kind("(start|end)_address", r"\bmask\b|\bip address", lambda _, n: f"203.0.113.{n % 254 + 1}/24"),
    Kind("ip|ipv?4|ip_address|gateway", r"\bip(v4| address)", lambda _, n: f"192.0.2.{n % 254 + 1}"),
    Kind(
        "cidr|cidr_block|subnet|ip_range", r"\bcidr\b|\bprefix\b", lambda _, n: f"198.51.100.{n % 64 * 4}/30"
    ),
    Kind("ipv?6", r"\bipv6\b", lambda _, n: f"2001:db8::{n:x}"),
    Kind(
        "host|hostname|domain|fqdn|dns_name",
        r"\b(host ?name|fqdn|domain name)",
        lambda name, _: f"{name}.{DOMAIN}",
    ),
    Kind("absolute_host", r"trailing (dot|period)|canonical\b", lambda name, _: f"{name}.{DOMAIN}."),
    Kind("colou?r", r"\bcolou?r\b|hexadecimal", lambda _, n: f"00aa{n % 256:02x}"),
    Kind("css_color", r"\bcolou?r\b", lambda _, n: f"#00AA{n % 256:02X}"),
    Kind(
        "at|timestamp|expires|expiration|(start|end|scheduled)_time",
        r"date-?time|timestamp|rfc ?3339|parsing time",
        lambda _, n: f"{_day(n)}T00:00:00Z",
    ),
    Kind("date|day", r"\bdate\b", lambda _, n: _day(n)),
    Kind("time_of_day", r"^time$", lambda _, n: f"{n % 24:02}:00:00Z"),
    Kind("clock_time", r"\bhh:[mh]m\b", lambda _, n: f"{n % 24:02}:00"),
    # From the range that North America keeps for fiction.
    Kind("(tele)?phone(_number)?", r"\bphone\b", lambda _, n: f"+120255501{n % 100:02}"),
    Kind("uu?id|guid", r"\b(uuid|guid)", lambda name, _: str(uuid.uuid5(uuid.NAMESPACE_DNS, name))),
    Kind("ttl|duration|interval|timeout", r"restprov-duration|\bduration\b.", lambda _, n: f"{n + 9}h0m0s"),
    Kind("iso_duration", r"^duration$|iso.?8601 duration", lambda _, n: f"PT{n + 9}H"),
    Kind("cron|schedule", r"\bcron", lambda _, n: f"{n % 60} 3 1 1 *"),
    Kind("time_?zone|tz", r"time ?zone", _one_of("Europe/Paris", "Asia/Tokyo", "America/Lima")),
    Kind("ssh_key|public_key", r"\bssh\b", _ssh_key),
    Kind("password|passwd|passphrase|secret", r"\bpassword\b", lambda *_: f"Aa1-{secrets.token_hex(10)}"),
    Kind(
        "content_type|mime_type|media_type",
        r"\b(mime|media) type",
        _one_of("text/plain", "text/csv", "text/xml"),
    ),
    Kind("format", r"content.type", lambda *_: "json", is_vague=True),
    Kind("language|locale", r"\blocale\b", _one_of("en", "fr", "de")),
    Kind("severity", r"\bseverity\b", _one_of("low", "high")),
    Kind("currency", r"\bcurrency\b", _one_of("EUR", "USD", "CHF")),
    Kind("image", r"\bimage name", lambda name, _: f"{DOMAIN}/{name}:1"),
    Kind("version", r"\bsem(ver|antic version)", lambda _, n: f"1.0.{n}"),
    Kind("base64", r"base.?64|\bbyte\b", lambda name, _: base64.b64encode(name.encode()).decode()),
    Kind("json", r"\bjson\b", lambda _, n: f'{{"{PREFIX}": {n}}}'),
    Kind("graphql", r"\bgraphql\b", lambda _, n: f"{{ {PREFIX}{n}: __typename }}"),
    Kind("xml|svg", r"\b(xml|svg)\b", lambda name, _: f"<svg><title>{name}</title></svg>"),
    # A comment is a whole program in many languages.
    Kind("script", r"to parse|parse error|syntax error|invalid syntax", lambda name, _: f"# {name}"),
    Kind("sql", r"\bsql\b", lambda _, n: f"SELECT {n}", is_vague=True),
    Kind("field_name", r"valid (field|column)\b", _one_of("description", "name"), is_vague=True),
    PATH,
    Kind(
        "quantity|storage|memory|cpu|capacity",
        r"quantit|\b(number|numeric|integer|digits)\b",
        lambda _, n: str(n),
        is_vague=True,
    ),
)


def kinds_named(name: str) -> list[Kind]:
    """Return the kinds that an attribute with this name may hold, in the singular or the plural."""
    return [kind for kind in KINDS if re.search(rf"(^|_)({kind.names})(e?s)?$", name)]


def kinds_mentioned(text: str) -> list[Kind]:
    return [kind for kind in KINDS if re.search(kind.words, text, re.IGNORECASE)]


def choices(text: str) -> list[str]:
    """Return the values that a sentence lists as the allowed ones."""
    if not (found := re.search(rf"(?is)({_CHOICES})(.*)", text)):
        aside = re.search(r"\((\w+(?:, \w+){2,50})\)", text)
        return aside[1].split(", ") if aside else []
    rest = found.groups()[-1]
    quoted = re.findall(r"[\"'`“]([\w.:/+-]+)[\"'`”]", rest)
    listed = re.match(r"\W*(?:are\W+)?([\w.-]+(?:(?:, ?| ?\| ?)[\w.-]+)+)", rest)
    return quoted or (re.findall(r"[\w-]+(?:\.[\w-]+)*", listed[1]) if listed else [])


def spellings(name: str, number: int) -> list[str]:
    """Return a name as it is, and then in the forms that stricter APIs want."""
    bare = re.sub("[^a-z0-9]", "", name)
    return [
        name,
        name.replace("-", "_"),
        name.replace("-", "_").upper(),
        bare,
        f"{PREFIX}{number}",
        f"rp{number}",
    ]
