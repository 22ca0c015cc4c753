"""What the CLI and the plugin say to each other before there is a connection."""

import binascii
import os

from restprov.values.diagnostics import Diagnostic

PROTOCOL_VERSION = 6
COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"


def started_by_cli() -> bool:
    """The cookie is no secret: it only tells a CLI from a person at a shell."""
    return os.environ.get("TF_PLUGIN_MAGIC_COOKIE") == COOKIE


def check_caller() -> None:
    if not started_by_cli():
        raise Diagnostic(
            "This is a provider plugin: Terraform or OpenTofu starts it, and it does nothing by itself",
            "To use it, run `restprov install MAPPING`, then `terraform init` and `terraform apply`. "
            "To keep it running in a terminal, run `restprov serve --mapping MAPPING --debug`.",
        )
    offered = os.environ.get("PLUGIN_PROTOCOL_VERSIONS") or str(PROTOCOL_VERSION)
    if str(PROTOCOL_VERSION) not in offered.replace(",", " ").split():
        raise Diagnostic(
            f"restprov speaks plugin protocol {PROTOCOL_VERSION}, and this CLI offers only {offered}",
            "Use Terraform 1.0 or later, or OpenTofu.",
        )


def announce(network: str, address: str, certificate: bytes) -> None:
    """Tell the CLI where to connect and which certificate (DER; empty without TLS) to trust."""
    encoded = binascii.b2a_base64(certificate, newline=False).rstrip(b"=").decode()
    os.write(1, os.fsencode(f"1|{PROTOCOL_VERSION}|{network}|{address}|grpc|{encoded}\n"))


def refuse(reason: str) -> None:
    """Answer with `reason` instead of the handshake: the CLI quotes that one line, and hides stderr."""
    os.write(1, os.fsencode(" ".join(reason.replace("|", " ").split()) + "\n"))
