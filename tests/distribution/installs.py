"""Fresh installs, which need the network and many minutes. Only scripts/installs collects this file."""

import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support import conda, tools
from tests.support.servers import run_gitea

ROOT = Path(__file__).parents[2]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())
PROJECT = SETTINGS["project"]
PYTHONS = [line.rpartition(" ")[2] for line in PROJECT["classifiers"] if "Python :: 3." in line]
UV = [sys.executable, "-m", "uv", "--quiet"]


def run(*command, **options):
    subprocess.run(command, check=True, **options)


def pip_install(folder, requirement):
    """A new environment with `requirement` in it. Gives its `bin`."""
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--quiet", requirement, cwd=folder)
    return folder / "bin"


def only_on_path(workspace, *folders):
    workspace.env["PATH"] = os.pathsep.join([*map(str, folders), str(Path(workspace.program).parent)])


def copy_example(workspace):
    for name in ("gitea.yaml", "main.tf"):
        shutil.copy(ROOT / "examples/gitea" / name, workspace.directory)


def run_example(workspace):
    with run_gitea() as gitea:
        workspace.env |= gitea.env | {"TF_VAR_password": "a long enough password"}
        workspace.apply()
        assert gitea.http.get("repos/acme/site").json()["description"] == "The web site"
        assert workspace.plan().actions == {}
        workspace.destroy()
        assert gitea.http.get("orgs/acme").status_code == 404


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    """The sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    run(*UV, "build", "--out-dir", folder, ROOT)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


@pytest.mark.parametrize("way", ["wheel", "sdist", "git", "uv-tool"])
def test_the_demo_and_an_example_run_from_a_fresh_install(way, archives, make_workspace, tmp_path):
    git_url = f"git+{ROOT.as_uri()}"
    if way == "uv-tool":
        scripts = tmp_path / "bin"
        folders = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(scripts)}
        run(*UV, "tool", "install", "--python", sys.executable, git_url, env=os.environ | folders)
    else:
        scripts = pip_install(tmp_path / "venv", archives.get(way, git_url))
    workspace = make_workspace("tofu")
    only_on_path(workspace, scripts)
    there = {"cwd": workspace.directory, "env": workspace.env}
    assert "Destroy complete" in subprocess.check_output(["restprov", "demo"], text=True, **there)
    copy_example(workspace)
    run("restprov", "install", "gitea.yaml", **there)
    run_example(workspace)


def test_a_package_outlives_its_environment_and_its_mapping(archives, make_workspace, tmp_path):
    scripts = pip_install(tmp_path / "venv", f"{archives['wheel']}[package]")
    workspace = make_workspace("terraform")
    copy_example(workspace)
    run(scripts / "restprov", "package", "gitea.yaml", "--dir", workspace.mirror, cwd=workspace.directory)
    shutil.rmtree(scripts.parent)
    (workspace.directory / "gitea.yaml").unlink()
    only_on_path(workspace)
    run_example(workspace)


@pytest.mark.parametrize(
    ("python", "lowest"),
    [(PYTHONS[0], True), (PYTHONS[0], False), (PYTHONS[-1], False)],
    ids=["lowest", "oldest", "newest"],
)
def test_the_suite_passes(python, lowest, tmp_path):
    requirements = sum(PROJECT["optional-dependencies"].values(), PROJECT["dependencies"])
    if lowest:
        requirements = [requirement.replace(">=", "==") for requirement in requirements]
    conda.install([f"python {python}.*", "python-gil"], tmp_path / "python", tools.CACHE)
    run(*UV, "venv", "--python", tmp_path / "python/bin/python", tmp_path / "venv")
    interpreter = tmp_path / "venv/bin/python"
    install = [*UV, "pip", "install", "--compile-bytecode", "--python", interpreter]
    run(*install, "--editable", ROOT, *requirements, *SETTINGS["dependency-groups"]["dev"])
    part = shlex.split(os.environ.get("SUITE", ""))
    run(interpreter, "-m", "pytest", "--numprocesses=logical", "--dist=loadgroup", *part, cwd=ROOT)
