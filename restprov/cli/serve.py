"""Run the plugin. Terraform and OpenTofu do this themselves.

With --debug it stays in your terminal until Ctrl-C, and serves every run that has the
TF_REATTACH_PROVIDERS that it prints. Each run reads the mapping anew.
"""

import argparse
import contextlib
import os
import shlex
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from restprov.cli.main import serve_plugin
from restprov.values.diagnostics import Diagnostic

VARIABLE = "TF_REATTACH_PROVIDERS"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mapping", required=True, help="the mapping file")
    parser.add_argument("--debug", action="store_true", help="keep running, with gRPC reflection on")
    parser.add_argument(
        "--env-file", type=Path, metavar="FILE", help=f"with --debug: keep {VARIABLE} in FILE while running"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.debug:
        with contextlib.suppress(KeyboardInterrupt):
            _debug(arguments.mapping, arguments.env_file)
        # An orderly exit would first join any thread that is still in a request.
        os._exit(0)
    if arguments.env_file:
        raise Diagnostic("--env-file goes with --debug")
    serve_plugin(arguments.mapping)


def _debug(mapping: str, env_file: Path | None) -> None:
    # Not at the top: `serve_plugin` must fork before grpcio is loaded.
    from restprov.distribution.mirror import Release
    from restprov.mapping.loader import load_mapping
    from restprov.plugin.debug import debug_server, reattach_value

    source = Release.local(load_mapping(Path(mapping)).provider.name).source
    with debug_server(mapping) as socket_path:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.default_int_handler)
        setting = f"{VARIABLE}={shlex.quote(reattach_value(source, socket_path))}"
        with _kept_in(env_file, setting) if env_file else contextlib.nullcontext():
            print(f"Serving {source} on {socket_path} until Ctrl-C. Where the CLI runs:\n", file=sys.stderr)
            print(f"export {setting}", flush=True)
            while True:
                time.sleep(0.25)  # Short, because a signal may wake one of grpcio's threads instead.


@contextlib.contextmanager
def _kept_in(env_file: Path, setting: str) -> Iterator[None]:
    """Hold `setting` in the file beside its other lines. A stale one would break every later run."""
    existed = env_file.exists()

    def other_lines() -> bytes:
        lines = env_file.read_bytes().splitlines(keepends=True) if env_file.exists() else []
        return b"".join(line for line in lines if not line.startswith(f"{VARIABLE}=".encode()))

    others = other_lines()
    separator = b"\n" if others and not others.endswith(b"\n") else b""
    env_file.write_bytes(others + separator + f"{setting}\n".encode())
    try:
        yield
    finally:
        if (others := other_lines()) or existed:
            env_file.write_bytes(others)
        else:
            env_file.unlink(missing_ok=True)
