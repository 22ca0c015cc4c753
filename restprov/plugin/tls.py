"""Mutual TLS with the CLI.

The CLI's certificate has a P-521 key, which grpcio can't verify. So the standard library ends TLS,
and `relay` carries the plain bytes on to grpcio.
"""

import os
from typing import TYPE_CHECKING

from restprov.plugin.imports import hollow_out_for_certificate
from restprov.values.diagnostics import Diagnostic

if TYPE_CHECKING:
    import ssl


class MutualTls:
    """Makes the server's certificate in the background. It forks, so create it before any thread starts."""

    def __init__(self, folder: str, client_certificate: str) -> None:
        self._client_certificate = client_certificate
        # `ssl` reads keys only from files. These are in a private folder, and are deleted once read.
        self._key_file = os.path.join(folder, "key.pem")
        self._certificate_file = os.path.join(folder, "certificate.pem")
        # Importing cryptography takes as long as importing grpcio, so a child does it on another core.
        self._child = os.fork() if hasattr(os, "fork") else None
        if self._child == 0:
            try:
                hollow_out_for_certificate()
                self._write_identity()
                os._exit(0)
            finally:
                os._exit(1)

    def _write_identity(self) -> None:
        from restprov.plugin.certificate import write_identity

        write_identity(self._key_file, self._certificate_file)

    def finish(self) -> "tuple[ssl.SSLContext, bytes]":
        """A context that admits only the CLI, and the server's certificate as DER."""
        import ssl

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.verify_mode = ssl.CERT_REQUIRED
        context.set_alpn_protocols(["h2"])
        context.num_tickets = 0
        if self._child is None or os.waitpid(self._child, 0)[1] != 0:
            # Should the child have failed, this does it with every module whole, or raises the reason.
            self._write_identity()
        try:
            context.load_verify_locations(cadata=self._client_certificate)
        except (ssl.SSLError, TypeError) as error:
            raise Diagnostic("PLUGIN_CLIENT_CERT is not a certificate in PEM format", str(error)) from error
        context.load_cert_chain(self._certificate_file, self._key_file)
        with open(self._certificate_file) as file:
            certificate = ssl.PEM_cert_to_DER_cert(file.read())
        os.unlink(self._key_file)
        os.unlink(self._certificate_file)
        return context, certificate
