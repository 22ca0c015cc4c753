"""A seeded share of the campaign about fields."""

import pytest

from tests.reliability.faults import KINDS
from tests.reliability.fields import sequences
from tests.reliability.fields.cores import CliCore
from tests.reliability.fields.mappings import UPDATES
from tests.reliability.fields.scripts import SEEDS_PER_MAPPING, random_script


def assert_promises_hold(finished):
    for sequence in finished:
        assert not sequence.broken, str(sequences.shrunk(sequence))
    return "\n".join(line for sequence in finished for line in sequence.story)


def test_an_apply_changes_only_what_its_plan_shows_and_the_state_says_what_the_api_has():
    seeds = range(2 * len(UPDATES) * SEEDS_PER_MAPPING)
    stories = assert_promises_hold([sequences.simulate(random_script(seed)) for seed in seeds])
    for event in ("\nimport\n", "\nadopt\n", "-> 409", "-> 412", "-> 422", "preserve", "! error"):
        assert event in stories


@pytest.mark.slow
def test_the_promises_about_fields_hold_through_a_real_cli(workspace, api):
    first = 0 if workspace.cli == "tofu" else len(UPDATES)
    seeds = [number * SEEDS_PER_MAPPING for number in range(first, first + len(UPDATES))]
    quick = [kind for kind in KINDS if kind.endswith(("reply", "JSON", "object", "null"))]
    scripts = [random_script(seed, length=2, faults=quick) for seed in seeds]
    assert "plan: update" in assert_promises_hold(sequences.run(CliCore(workspace, api), scripts))
