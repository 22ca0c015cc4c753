"""Try a mapping against its live API: create, read, update, import, list, clear and delete each sample.

Each mismatch is named with its line and the key that fixes it, and makes the exit status 1.
The provider's arguments come from the environment, as in SHOP_BASE_URL and SHOP_TOKEN.
"""

import argparse
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from types import FrameType

from restprov.authoring.verify.run import Run
from restprov.authoring.verify.samples import Sample, read_samples
from restprov.authoring.verify.summary import summary
from restprov.mapping.loader import load_mapping
from restprov.values.diagnostics import Diagnostic, as_diagnostic
from restprov.values.log import log_traceback

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("mapping", metavar="MAPPING", type=Path, help="the mapping file")
    parser.add_argument(
        "samples",
        metavar="SAMPLES",
        type=Path,
        help='YAML with lines such as "widget: {create: {name: one}, update: {name: two}}"',
    )
    parser.add_argument("--yes", action="store_true", help="write to the API without asking first")


def run(arguments: argparse.Namespace) -> int:
    mapping = load_mapping(arguments.mapping)
    samples = read_samples(arguments.samples, mapping)
    verification = Run(mapping, samples)
    try:
        return _verify(verification, samples, ask=not arguments.yes)
    except OSError:  # Such as a closed pipe, which all commands handle alike.
        raise
    except Exception as error:
        diagnostic, mask = as_diagnostic(error), verification.secrets.masker()
        log_traceback(diagnostic, mask)
        raise Diagnostic(mask(str(diagnostic))) from None


def _verify(verification: Run, samples: list[Sample], *, ask: bool) -> int:
    try:
        _say(verification.secrets.mask(_announcement(samples, verification.servers)))
    except Diagnostic as error:
        error.add("verify has no provider block, so it takes every argument from the environment.")
        raise
    if ask:
        _ask()
    received: list[int] = []

    def stop(number: int, _: FrameType | None) -> None:
        received.append(number)
        verification.interrupt()
        if len(received) == 1:
            _say("Interrupted. Deleting what was made; interrupt again to leave it.")

    handlers = {number: signal.signal(number, stop) for number in _STOP_SIGNALS}
    try:
        results = verification.execute(lambda name, step: _say(f"  {name}: {step}"))
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    _say("")
    print(*summary(results, verification.secrets.masker(), colour=colour), sep="\n")
    return 128 + received[0] if received else int(any(result.mismatches for result in results))


def _announcement(samples: list[Sample], servers: list[str]) -> str:
    kept = [sample.name for sample in samples if "delete" not in sample.revision.entry.requests]
    return (
        f"This creates, changes and deletes objects at {' and '.join(servers)}: "
        f"{', '.join(sample.name for sample in samples)}."
        + f' With "delete: false", these will stay: {", ".join(kept)}.'
        * bool(kept)
    )


def _ask() -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise Diagnostic("Nothing was written, since there is no terminal to ask on. Give --yes to go ahead.")
    _say("Go ahead? [y/N] ", end="")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Diagnostic("Nothing was written.")


def _say(text: str, end: str = "\n") -> None:
    # A closed pipe or terminal must not keep the objects from being deleted, nor may a signal that
    # arrives while we print, which is a RuntimeError.
    with suppress(OSError, RuntimeError):
        print(text, end=end, file=sys.stderr, flush=True)
