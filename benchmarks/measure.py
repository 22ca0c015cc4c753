"""Times whole CLI runs, and turns rounds of them into ratios."""

import contextlib
import statistics
import threading
import time
from dataclasses import dataclass

import psutil

COMMANDS = {
    "apply": ("apply", "-auto-approve"),
    "plan": ("plan", "-detailed-exitcode"),
    "destroy": ("destroy", "-auto-approve"),
}


@dataclass
class Row:
    """`ours` and `other` hold one figure for each round."""

    work: str
    ours: list
    other: list
    required: float | None = None
    unit: str = "s"
    note: str = ""

    @property
    def ratio(self):
        return statistics.median(self.ours) / statistics.median(self.other)

    @property
    def spread(self):
        ratios = [ours / other for ours, other in zip(self.ours, self.other, strict=True)]
        return min(ratios), max(ratios)

    def __str__(self):
        verdict = (
            "" if self.required is None else f"{self.required:g}" + " (missed)" * (self.ratio > self.required)
        )
        figures = " / ".join(f"{statistics.median(side):.3g}" for side in (self.ours, self.other))
        cells = [self.work, f"**{self.ratio:.2f}**", "{:.2f} to {:.2f}".format(*self.spread), verdict]
        return f"| {' | '.join([*cells, f'{figures} {self.unit}', self.note])} |"


HEADER = "| Work | Ratio | Spread | Target | Medians | Also |\n|---|---|---|---|---|---|"


def seconds(workspace, command, *options):
    started = time.perf_counter()
    result = workspace.run(*COMMANDS[command], *options)
    taken = time.perf_counter() - started
    assert result.exit_code == 0, f"the plan in {workspace.directory} isn't empty:\n{result.output[-2000:]}"
    return taken


def in_turn(rounds, **contenders):
    """Calls each contender once a round, so that all meet the same changes in the machine's load."""
    results = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            results[name].append(run())
    return results


def peak_megabytes(workspace):
    """The largest resident size that a provider process reaches during a plan."""
    peak, finished = 0, threading.Event()

    def watch():
        nonlocal peak
        while not finished.wait(0.05):
            with contextlib.suppress(psutil.Error):
                for cli in psutil.Process().children():
                    peak = max([peak, *(provider.memory_info().rss for provider in cli.children())])

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        seconds(workspace, "plan")
    finally:
        finished.set()
        watcher.join()
    return peak / 2**20
