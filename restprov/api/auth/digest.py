"""HTTP Digest, by httpx."""

import threading

import httpx

from restprov.api.auth import Transmit
from restprov.api.auth.basic import user_and_password
from restprov.api.auth.borrowed import httpx_request, httpx_response, with_headers_of
from restprov.api.call import Call
from restprov.api.reply import Reply
from restprov.api.session import Session
from restprov.http.messages import HttpRequest
from restprov.values.diagnostics import Diagnostic


class DigestSigner:
    def __init__(self, session: Session) -> None:
        self._credentials = user_and_password(session)
        # Digest counts the uses of each nonce, so threads can't share one.
        self._local = threading.local()

    def send(self, call: Call, request: HttpRequest, transmit: Transmit) -> Reply:
        # Put back only if all goes well, so that a challenge that can't be answered isn't kept.
        digest = vars(self._local).pop("digest", None) or httpx.DigestAuth(*self._credentials)
        flow = digest.auth_flow(httpx_request(request))
        signed = next(flow)
        while True:
            reply = transmit(with_headers_of(signed, request))
            try:
                signed = flow.send(httpx_response(reply))
            except StopIteration:
                self._local.digest = digest
                return reply
            except (httpx.ProtocolError, NotImplementedError, KeyError, ValueError):
                detail = f"{reply} with a Digest challenge that isn't qop=auth with MD5, SHA-256 or SHA-512."
                raise Diagnostic("Signing in failed", detail) from None
