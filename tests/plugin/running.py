"""Starts the plugin as a CLI does, and talks to it over gRPC."""

import base64
import contextlib
import os
import socket
import ssl
import subprocess
import sysconfig
from pathlib import Path

import grpc

from restprov.plugin.certificate import write_identity
from restprov.plugin.stubs import tfplugin6_pb2 as pb

SCRIPTS = Path(sysconfig.get_path("scripts"))
COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"
PATIENCE = 30
CHANNEL_OPTIONS = [
    ("grpc.ssl_target_name_override", "localhost"),
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
]


def identity(folder, name):
    """A key and a self-signed certificate, as PEM."""
    key, certificate = folder / f"{name}.key", folder / f"{name}.crt"
    write_identity(str(key), str(certificate))
    return key.read_bytes(), certificate.read_bytes()


def call(channel, method, **fields):
    """One RPC of the provider, with its request's fields."""
    messages = getattr(pb, method)
    answer = channel.unary_unary(f"/tfplugin6.Provider/{method}")(
        messages.Request(**fields).SerializeToString(), timeout=PATIENCE
    )
    return messages.Response.FromString(answer)


def status_of(channel, path, request=b""):
    try:
        list(channel.unary_stream(path)(request, timeout=PATIENCE))
    except grpc.RpcError as error:
        return error.code()
    return grpc.StatusCode.OK


def listening_sockets(pid):
    """The gRPC target of every socket on which that process listens."""
    import psutil

    targets = set()
    for found in psutil.Process(pid).net_connections("all"):
        if found.family == socket.AF_UNIX and found.laddr:
            targets.add(f"unix:{found.laddr}")
        elif found.status == psutil.CONN_LISTEN:
            assert found.laddr.ip.removeprefix("::ffff:") == "127.0.0.1"
            targets.add(f"127.0.0.1:{found.laddr.port}")
    return sorted(targets)


class Plugin(contextlib.ExitStack):
    """A plugin process. A variable given as None is left unset."""

    def __init__(self, folder, command, **variables):
        super().__init__()
        self.client = identity(folder, "client")
        variables = {
            "TF_PLUGIN_MAGIC_COOKIE": COOKIE,
            "PLUGIN_PROTOCOL_VERSIONS": "5,6",
            "PLUGIN_CLIENT_CERT": self.client[1].decode(),
        } | variables
        self.process = self.enter_context(
            subprocess.Popen(
                command,
                cwd=folder,
                env={name: value for name, value in (os.environ | variables).items() if value is not None},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        self.callback(self.process.terminate)
        self.first_line = self.process.stdout.readline()

    @property
    def fields(self):
        return self.first_line.rstrip("\n").split("|")

    @property
    def certificate(self):
        return base64.b64decode(self.fields[5] + "==")

    @property
    def target(self):
        _, _, network, address, *_ = self.fields
        return f"unix:{address}" if network == "unix" else address

    def connect(self):
        return self.tls_channel(self.target, *self.client)

    def tls_channel(self, target, key=None, certificate=None):
        trusted = ssl.DER_cert_to_PEM_cert(self.certificate).encode()
        credentials = grpc.ssl_channel_credentials(trusted, key, certificate)
        return self.enter_context(grpc.secure_channel(target, credentials, CHANNEL_OPTIONS))

    def plain_channel(self, target):
        return self.enter_context(grpc.insecure_channel(target, CHANNEL_OPTIONS))
