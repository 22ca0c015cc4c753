"""List every error in a mapping as FILE:LINE:COLUMN, with its fix. Exits 1 if there is one."""

import argparse
import gc
from pathlib import Path

from restprov.mapping.loader import load_mapping
from restprov.values.diagnostics import Diagnostic


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("mapping", type=Path, metavar="MAPPING", help="the mapping file, YAML or JSON")


def run(arguments: argparse.Namespace) -> int:
    gc.disable()  # All that is made lives to the end, and collecting would take a third of the time.
    try:
        mapping = load_mapping(arguments.mapping)
    except Diagnostic as error:
        print(error)
        return 1
    finally:
        gc.freeze()
        gc.enable()
    resources = f"{len(mapping.resources)} resource{'s' * (len(mapping.resources) != 1)}"
    print(f'{arguments.mapping}: no errors; provider "{mapping.provider.name}" has {resources}')
    return 0
