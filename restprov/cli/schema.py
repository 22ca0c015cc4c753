"""Print the JSON Schema of the mapping language, which gives editors completion and hover help."""

import argparse

from restprov.mapping.structure import schema_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Save it with `restprov schema > restprov.schema.json`, and start a mapping with "
        "`# yaml-language-server: $schema=restprov.schema.json`."
    )


def run(arguments: argparse.Namespace) -> int:
    print(schema_text(), end="")
    return 0
