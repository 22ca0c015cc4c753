"""Whom the provider trusts, and how it proves itself."""

import os
import ssl
from typing import Any

import certifi

from restprov.http.files import read_text
from restprov.values.diagnostics import Diagnostic


def tls_context(arguments: dict[str, Any]) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if arguments["insecure"]:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    else:
        _trust(context, arguments)
    if arguments["client_cert"] or arguments["client_key"]:
        _identify(context, arguments)
    return context


def _trust(context: ssl.SSLContext, arguments: dict[str, Any]) -> None:
    # As Go does: an intermediate CA is trusted without its root.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_default_certs()
    # Many builds of Python can't find the system's certificates.
    if not context.cert_store_stats()["x509"]:
        context.load_verify_locations(certifi.where())
    if arguments["ca_cert"]:
        try:
            context.load_verify_locations(cadata=_pem(arguments, "ca_cert"))
        except (OSError, ValueError):
            raise _unusable("ca_cert", "a certificate") from None


def _identify(context: ssl.SSLContext, arguments: dict[str, Any]) -> None:
    import tempfile

    # The ssl module reads keys only from files. This one lasts for one call, and only we can read it.
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "client.pem")
        with open(path, "w", encoding="ascii") as file:
            file.write(f"{_pem(arguments, 'client_key')}\n{_pem(arguments, 'client_cert')}\n")
        try:
            context.load_cert_chain(path, password="")  # With none, OpenSSL would ask on the terminal.
        except OSError:
            wanted = 'a certificate, and "client_key" that certificate\'s key with no password,'
            raise _unusable("client_cert", wanted) from None


def _pem(arguments: dict[str, Any], name: str) -> str:
    value: str = arguments[name] or ""
    text = value if not value or "-----BEGIN" in value else read_text(name, value)
    # Without a heredoc's indentation, and without the accents in a bundle's comments.
    return "\n".join(map(str.strip, text.encode("ascii", "ignore").decode().splitlines()))


def _unusable(name: str, wanted: str) -> Diagnostic:
    detail = f'Give "{name}" {wanted} as PEM text or the path of a PEM file.'
    return Diagnostic(f"The provider's \"{name}\" can't be loaded", detail)
