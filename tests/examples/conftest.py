from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def example(workspace):
    """`example(name, server)` installs an example's mapping, and gives the example's folder."""

    def install(name, server):
        workspace.install(EXAMPLES / name / f"{name}.yaml")
        workspace.env |= server.env | {"TF_VAR_password": "correct-horse-battery"}
        return EXAMPLES / name

    return install


@pytest.fixture
def applied_example(workspace, example):
    """`applied_example(name, server)` applies an example's main.tf, and destroys it after the test."""

    def apply(name, server):
        workspace.write((example(name, server) / "main.tf").read_text("utf-8"))
        (workspace.directory / "providers.tf.json").unlink()
        assert workspace.apply().warnings == []
        assert workspace.plan().changed == {}

    yield apply
    assert workspace.destroy().warnings == []
