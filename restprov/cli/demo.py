"""Show a mapping's whole life on a bundled API, with the real CLI, in a scratch folder."""

import argparse
import shutil
import tempfile
from pathlib import Path
from textwrap import indent

from restprov.demo.tour import tour
from restprov.testing import CLIS, RunFailed
from restprov.values.diagnostics import Diagnostic


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cli", choices=CLIS, help="the CLI to run (default: the first of these on PATH)")


def run(arguments: argparse.Namespace) -> int:
    wanted = [arguments.cli] if arguments.cli else CLIS
    cli = next(filter(shutil.which, wanted), None)
    if cli is None:
        raise Diagnostic(
            f"The demo needs {' or '.join(wanted)} on PATH",
            "Install Terraform or OpenTofu. In a clone of restprov, scripts/demo fetches OpenTofu for you.",
        )
    with tempfile.TemporaryDirectory(prefix="restprov-demo-") as directory:
        try:
            for number, step in enumerate(tour(cli, Path(directory)), start=1):
                parts = [
                    f"$ {step.command}",
                    step.output.strip(),
                    "\n".join(f"API: {line}" for line in step.requests),
                ]
                body = indent("\n\n".join(filter(None, parts)), "    ")
                print(f"== {number}. {step.title}\n\n{body}\n", flush=True)
        except RunFailed as error:
            raise Diagnostic("The demo failed", str(error)) from None
    return 0
