"""Test a mapping with the real Terraform and OpenTofu.

Put `pytest_plugins = ["restprov.testing.fixtures"]` in conftest.py to get the `workspace` fixture.
"""

from restprov.testing.results import Change, Diagnostic, Plan, Result
from restprov.testing.workspace import CLIS, RunFailed, Workspace

__all__ = ["CLIS", "Change", "Diagnostic", "Plan", "Result", "RunFailed", "Workspace"]
