"""Run the plugin. Terraform and OpenTofu do this themselves; with --debug, you do."""

import argparse

from restprov.cli.main import serve_plugin


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mapping", required=True, help="the mapping file")


def run(arguments: argparse.Namespace) -> int:
    serve_plugin(arguments.mapping)
