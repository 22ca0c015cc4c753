"""The harness itself, mostly on the CLIs' built-in `terraform_data`."""

from decimal import Decimal

import pytest

from restprov.testing import RunFailed, Workspace


def test_a_plan_names_each_action_and_changed_path_with_exact_numbers(workspace):
    configuration = """
        resource "terraform_data" "kept" { input = 9007199254740993 }
        resource "terraform_data" "edited" { input = { same = 1, rules = [{ weight = %s }] } }
        resource "terraform_data" "swapped" {
          for_each         = toset(["a"])
          triggers_replace = %s
        }
        output "kept" { value = terraform_data.kept.output }
    """
    workspace.write(configuration % ("0.1234567890123456789", 1))
    workspace.apply()
    assert workspace.outputs == {"kept": 9007199254740993}
    assert workspace.state["terraform_data.edited"]["input"]["value"]["rules"] == [
        {"weight": Decimal("0.1234567890123456789")}
    ]
    assert 'terraform_data.swapped["a"]' in workspace.state

    workspace.write(configuration % ("0.5", 2))
    plan = workspace.plan()
    assert plan.actions == {"terraform_data.edited": "update", 'terraform_data.swapped["a"]': "replace"}
    assert plan.changed["terraform_data.edited"] == {"input.rules[0].weight"}
    assert plan.changes["terraform_data.edited"].unknown == {"output"}

    workspace.apply_plan()
    assert workspace.plan().actions == {}
    workspace.destroy()
    assert workspace.state == {}


def test_diagnostics_are_parsed_and_an_unexpected_outcome_fails_the_test(workspace):
    workspace.write("""
        resource "terraform_data" "a" {
          colour = 1
        }
    """)
    [error] = workspace.validate(fails=True).errors
    assert (error.summary, error.line) == ("Unsupported argument", "colour = 1")
    [printed] = workspace.run("plan", fails=True).errors
    assert 'An argument named "colour" is not expected here.' in printed
    with pytest.raises(RunFailed, match="Unsupported argument"):
        workspace.plan()

    workspace.write("""
        check "c" {
          assert {
            condition     = length(path.module) > 9
            error_message = "too short"
          }
        }
    """)
    [warning] = workspace.apply().warnings
    assert "too short" in warning
    with pytest.raises(RunFailed, match="should have failed"):
        workspace.validate(fails=True)


@pytest.mark.cli("tofu")
@pytest.mark.parametrize(
    "sign", ["Traceback (most recent call last)", "Plugin did not respond", "Provider produced"]
)
def test_a_sign_of_a_crash_fails_the_test_whatever_the_exit_code(workspace, sign):
    workspace.write(f'output "o" {{ value = "{sign}" }}')
    with pytest.raises(RunFailed, match="crashed"):
        workspace.apply(fails=None)


def test_a_missing_cli_is_a_failure(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RunFailed, match="tofu is not on PATH"):
        Workspace("tofu", tmp_path)
