"""Many objects at once while some requests fail, with an eye on the plugin's memory and open files."""

import random
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from typing import NamedTuple

import psutil

from tests.reliability.faults import Fault
from tests.reliability.scripts import Script, Step

FAILING_SHARE = 0.05
_KINDS = ("reset before", "reset after", "429", "500 before", "503 before", "502 after", "cut-off reply")
# Styles in which a request's cost doesn't depend on what else is there.
_STYLES = ("served", "keyed", "named", "stepped")
_MOST_REQUESTS = 40


def load_scripts(objects):
    """Each makes two objects, then destroys them."""
    chance = random.Random(objects)

    def step(change):
        failing = [at for at in range(_MOST_REQUESTS) if chance.random() < FAILING_SHARE]
        return Step(((change, "a"), (change, "b")), tuple(Fault(chance.choice(_KINDS), at) for at in failing))

    styles = (_STYLES[index % len(_STYLES)] for index in range(objects // 2))
    return [Script(style, "token", (step("create"), step("delete"))) for style in styles]


class Usage(NamedTuple):
    mebibytes: float
    files: int


@contextmanager
def plugin_usage():
    """Gives a list, which afterwards holds the peak of each quarter of the longest-lived plugin's life."""
    samples, quarters, done = defaultdict(list), [], threading.Event()

    def sample():
        while not done.wait(0.2):
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if "--mapping" in child.cmdline():
                        samples[child.pid].append(Usage(child.memory_info().rss / 2**20, child.num_fds()))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield quarters
    finally:
        done.set()
        sampler.join()
    life = max(samples.values(), key=len)
    parts = (life[len(life) * index // 4 : len(life) * (index + 1) // 4] for index in range(4))
    quarters += [Usage(*map(max, zip(*part, strict=True))) for part in parts]


def is_level(quarters):
    """The first half has the start-up, and fills the pools of threads and connections."""
    early = Usage(*map(max, zip(*quarters[:2], strict=True)))
    return all(late <= 1.1 * peak for late, peak in zip(quarters[-1], early, strict=True))
