"""HTTP Digest, by RFC 7616.

httpx's sees only the first challenge, escapes nothing, and lacks SHA-512-256, auth-int and userhash.
"""

import hashlib
import re
import threading
from collections.abc import Iterator
from secrets import token_hex

from restprov.http.auth.cookies import CookieJar
from restprov.http.auth.signer import AuthFlow, Signer
from restprov.http.messages import HttpRequest, HttpResponse
from restprov.http.text import header_bytes
from restprov.http.urls import Origin, target_of
from restprov.values.diagnostics import Diagnostic

# By hashlib's names. SHA and SHA-512 aren't in the RFC, and some servers use them.
_HASHES = {"md5": "md5", "sha": "sha1", "sha-256": "sha256", "sha-512": "sha512", "sha-512-256": "sha512_256"}
# A parameter, or else a bare word, which after a comma is the scheme of the next challenge.
_ITEM = re.compile(r'(,\s*)?([^\s,="]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?')
_UNQUOTED = ("algorithm", "qop", "nc", "userhash")

Parameters = dict[str, str]


class _Challenge:
    """A server's challenge, and how often its nonce has been used."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        algorithm = parameters.get("algorithm", "MD5").lower()
        self._hash_name = _HASHES.get(algorithm.removesuffix("-sess"), "")
        self._is_session = algorithm.endswith("-sess")
        offered = parameters.get("qop", "").lower().replace(",", " ").split()
        self._qop = next((qop for qop in ("auth", "auth-int") if qop in offered), None)
        self.is_supported = (
            self._hash_name in hashlib.algorithms_available
            and {"realm", "nonce"} <= parameters.keys()
            and bool(self._qop or not offered)
        )
        self.is_stale = parameters.get("stale", "").lower() == "true"
        # One for all uses of the nonce, since a session's key is made from the first.
        self._cnonce = token_hex(16)
        self._uses = 0

    def answer(self, request: HttpRequest, username: str, password: str) -> HttpRequest:
        """Return the request with its Authorization."""
        self._uses += 1
        given, uri, count = self.parameters, target_of(request.url), f"{self._uses:08x}"
        realm, nonce = given["realm"], given["nonce"]
        key = self._hash(username, realm, password)
        if self._is_session:
            key = self._hash(key, nonce, self._cnonce)
        body = [self._hash(request.content or b"")] if self._qop == "auth-int" else []
        # Without a qop, it is the form of RFC 2069.
        counted = {"nc": count, "cnonce": self._cnonce, "qop": self._qop} if self._qop else {}
        response = self._hash(key, nonce, *counted.values(), self._hash(request.method, uri, *body))
        fields = {"username": username, "realm": realm, "nonce": nonce, "uri": uri, "response": response}
        fields |= {name: given[name] for name in ("algorithm", "opaque") if name in given} | counted
        if self._is_session:
            fields["cnonce"] = self._cnonce
        if given.get("userhash", "").lower() == "true":
            fields |= {"username": self._hash(username, realm), "userhash": "true"}
        written = (f"{name}={text if name in _UNQUOTED else _quoted(text)}" for name, text in fields.items())
        return request.with_header("Authorization", f"Digest {', '.join(written)}")

    def _hash(self, *parts: str | bytes) -> str:
        data = b":".join(header_bytes(part) if isinstance(part, str) else part for part in parts)
        return hashlib.new(self._hash_name, data).hexdigest()


class DigestSigner(Signer):
    """Answers a challenge once for each thread and origin, and signs later requests with its nonce."""

    def __init__(self, username: str, password: str) -> None:
        self._credentials = username, password
        # Digest counts the uses of each nonce, so threads can't share one.
        self._local = threading.local()

    def flow(self, request: HttpRequest) -> AuthFlow:
        kept: dict[Origin, _Challenge] = vars(self._local).setdefault("challenges", {})
        challenge = kept.pop(request.origin, None)
        response = yield challenge.answer(request, *self._credentials) if challenge else request
        for is_second in (False, True):
            # After an answer to a fresh challenge, only "stale" says that the password wasn't at fault.
            if not (offered := _first_supported(response)) or (is_second and not offered.is_stale):
                break
            # A load balancer's cookie leads back to the server that knows the nonce.
            challenge, jar = offered, CookieJar()
            jar.take_from(response)
            response = yield challenge.answer(jar.add_to(request), *self._credentials)
        if challenge:
            _, info = next(_schemes(f"Digest {response.headers.get('authentication-info', '')}"))
            nonce = info.get("nextnonce") or challenge.parameters["nonce"]
            is_new = nonce != challenge.parameters["nonce"]
            kept[request.origin] = (
                _Challenge(challenge.parameters | {"nonce": nonce}) if is_new else challenge
            )


def _first_supported(response: HttpResponse) -> _Challenge | None:
    """Return the challenge to answer, or None if Digest isn't asked for. Raises if none can be answered."""
    offers = _schemes(response.headers.get("www-authenticate", "")) if response.status == 401 else ()
    challenges = [_Challenge(parameters) for scheme, parameters in offers if scheme == "digest"]
    found = next((challenge for challenge in challenges if challenge.is_supported), None)
    if challenges and not found:
        wanted = "a realm and a nonce, qop auth or auth-int, and MD5, SHA-256 or SHA-512-256"
        raise Diagnostic("Signing in failed", f"{response}, and no Digest challenge in it has {wanted}.")
    return found


def _schemes(text: str) -> Iterator[tuple[str, Parameters]]:
    """Yield each challenge's scheme and parameters (RFC 9110, 11.6.1). Names are in lower case."""
    scheme, parameters = "", Parameters()
    for item in _ITEM.finditer(text):
        comma, name, quoted, bare = item.groups()
        if quoted is not None or bare is not None:
            parameters.setdefault(name.lower(), bare if quoted is None else re.sub(r"\\(.)", r"\1", quoted))
        elif comma or not scheme:
            if scheme:
                yield scheme, parameters
            scheme, parameters = name.lower(), {}
    yield scheme, parameters


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'
