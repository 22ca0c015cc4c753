"""Builds the TLS context: which servers are trusted, and the client's own certificate."""

import os
import ssl

import certifi

from restprov.http.options import ClientOptions, read_text
from restprov.values.diagnostics import Diagnostic


def tls_context(options: ClientOptions) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if options.insecure:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    else:
        _load_trusted_certificates(context, options)
    if options.client_cert or options.client_key:
        _load_client_certificate(context, options)
    return context


def _load_trusted_certificates(context: ssl.SSLContext, options: ClientOptions) -> None:
    # As Go does: an intermediate CA is trusted without its root.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_default_certs()
    # Many builds of Python can't find the system's certificates.
    if not context.cert_store_stats()["x509"]:
        context.load_verify_locations(certifi.where())
    if options.ca_cert:
        try:
            context.load_verify_locations(cadata=_pem("ca_cert", options.ca_cert))
        except (OSError, ValueError):
            raise _unusable("ca_cert", "a certificate") from None


def _load_client_certificate(context: ssl.SSLContext, options: ClientOptions) -> None:
    import tempfile

    # The ssl module reads keys only from files. This one lasts for one call, and only we can read it.
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "client.pem")
        with open(path, "w", encoding="ascii") as file:
            file.write(_pem("client_key", options.client_key) + "\n")
            file.write(_pem("client_cert", options.client_cert) + "\n")
        try:
            context.load_cert_chain(path, password="")  # With none, OpenSSL would ask on the terminal.
        except OSError:
            wanted = 'a certificate, and "client_key" that certificate\'s key with no password,'
            raise _unusable("client_cert", wanted) from None


def _pem(name: str, value: str | None) -> str:
    """Return the PEM text that an argument holds or names."""
    value = value or ""
    text = value if not value or "-----BEGIN" in value else read_text(name, value)
    # Without a heredoc's indentation, and without the accents in a bundle's comments.
    return "\n".join(map(str.strip, text.encode("ascii", "ignore").decode().splitlines()))


def _unusable(name: str, wanted: str) -> Diagnostic:
    detail = f'Give "{name}" {wanted} as PEM text or the path of a PEM file.'
    return Diagnostic(f"The provider's \"{name}\" can't be loaded", detail)
