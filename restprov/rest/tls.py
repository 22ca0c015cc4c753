"""Whom the provider trusts, and how it proves itself."""

import os
import ssl
import tempfile
from typing import Any

import httpx

from restprov.values.diagnostics import Problem


def tls_context(arguments: dict[str, Any]) -> ssl.SSLContext:
    context = httpx.create_ssl_context(verify=not arguments["insecure"])
    if not arguments["insecure"]:
        context.load_default_certs()  # The system's too, as Terraform itself trusts.
    # The ssl module reads keys only from files. These last for the one call, and only we can read them.
    with tempfile.TemporaryDirectory() as folder:
        ca, certificate, key = (
            _file(arguments, name, folder) for name in ("ca_cert", "client_cert", "client_key")
        )
        name = "ca_cert"
        try:
            if ca:
                context.load_verify_locations(ca)
            name = "client_cert"
            if certificate or key:
                # With no password given, OpenSSL would ask on the user's terminal.
                context.load_cert_chain(certificate or "", key, password="")
        except OSError as error:
            keyed = ', with its unencrypted key in "client_key"' * (name == "client_cert")
            detail = f'{error.strerror}. Give "{name}" PEM text or the path of a PEM file{keyed}.'
            raise Problem(f"The provider's \"{name}\" can't be loaded", detail) from None
    return context


def _file(arguments: dict[str, Any], name: str, folder: str) -> str | None:
    value: str | None = arguments[name]
    if not value or "-----BEGIN" not in value:
        return os.path.expanduser(value) if value else None
    path = os.path.join(folder, name)
    with open(path, "w", encoding="utf-8") as file:
        file.write(value)
    return path
