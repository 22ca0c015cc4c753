"""Reads the headers of a reply that steer later requests."""

import re
import time

from restprov.values.times import parse_timestamp

_QUOTED = r'"(?:[^"\\]|\\.)*"'


def links(headers: dict[str, str]) -> dict[str, str]:
    """RFC 8288. The libraries' parsers end a URL at a semicolon, and know one relation for a link."""
    found: dict[str, str] = {}
    for url, parameters in re.findall(rf'<([^<>]*)>((?:{_QUOTED}|[^,"<])*)', headers.get("link", "")):
        named = re.findall(rf";\s*([\w*-]+)\s*=\s*({_QUOTED}|[^;\s]*)", parameters)
        first = {name.lower(): value for name, value in reversed(named)}
        # With an anchor, it is a link from somewhere else.
        relations = "" if first.get("anchor", "").strip('"') else first.get("rel", "")
        for relation in relations.strip("\"'").lower().split():
            found.setdefault(relation, url)
    return found


def retry_after(headers: dict[str, str]) -> float | None:
    """The seconds that the API asks us to wait."""
    text = headers.get("retry-after", "").strip()
    if not text:
        return None
    if re.fullmatch(r"[0-9]{1,20}(\.[0-9]+)?", text):
        return float(text)
    moment = parse_timestamp(text)
    # By the server's own clock, where it tells the time.
    now = parse_timestamp(headers.get("date")) or time.time()
    return None if moment is None else max(float(moment) - float(now), 0)
