"""The results as text."""

import re
from collections.abc import Callable, Iterator
from textwrap import indent

from restprov.authoring.verify.findings import STEPS, Finding, Outcome

_COLOURS = {"ok": "32", "FAIL": "31", "Fix:": "1", "Tip:": "1", "Left behind:": "31"}
_WIDTH = max(map(len, STEPS)) + 2


def summary(outcomes: list[Outcome], mask: Callable[[str], str], *, colour: bool) -> Iterator[str]:
    def paint(word: str) -> str:
        return f"\x1b[{_COLOURS[word]}m{word}\x1b[0m" if colour and word in _COLOURS else word

    def safe(text: str) -> str:
        return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", mask(text))

    first = max(len(outcome.name) for outcome in outcomes) + 2
    yield (" " * first + "".join(step.ljust(_WIDTH) for step in STEPS)).rstrip()
    for outcome in outcomes:
        cells = (paint(verdict) + " " * (_WIDTH - len(verdict)) for verdict in map(outcome.verdict, STEPS))
        yield (outcome.name.ljust(first) + "".join(cells)).rstrip()
    for outcome in outcomes:
        for finding in sorted(outcome.findings, key=lambda finding: STEPS.index(finding.step)):
            yield f"\n{_line(finding)}: {outcome.name}, {finding.step}"
            yield indent(safe(finding.facts), "  ")
            if finding.fix:
                yield f"  {paint('Tip:' if finding.optional else 'Fix:')} {safe(str(finding.fix.edit))}"
                yield f"  {finding.fix.evidence}"
    if left := [outcome.left_behind for outcome in outcomes if outcome.left_behind]:
        yield f"\n{paint('Left behind:')}"
        yield from (f"  {safe(line)}" for line in left)
    count = sum(len(outcome.mismatches) for outcome in outcomes)
    untried = [outcome.name for outcome in outcomes if outcome.verdict("create") == "-"]
    verdict = "1 mismatch." if count == 1 else f"{count or 'No'} mismatches."
    if untried:
        verdict += f" Not tried: {', '.join(untried)}."
    yield f"\n{verdict}"


def _line(finding: Finding) -> str:
    return finding.fix.edit.line if finding.fix else str(finding.place)
