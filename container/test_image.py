"""The image that scripts/image has just built, each command in a new container as `docker run` would."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from restprov.distribution.mirror import Release

DEMO = Path(__file__).parent.parent / "restprov" / "demo"
ONLY_THE_MIRROR = (
    'provider_installation {\n  filesystem_mirror { path = "/workspace/terraform.d/plugins" }\n}\n'
)


def buildah(*arguments):
    return subprocess.run(
        ["buildah", *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout.strip()


def run(*arguments, options=(), entrypoint=None):
    image = os.environ["RESTPROV_IMAGE"]
    # `buildah run` takes the image's user, variables and folder, but not its entry point.
    settings = json.loads(buildah("inspect", "--type", "image", image))["OCIv1"]["config"]
    container = buildah("from", "--pull-never", image)
    try:
        command = [*(entrypoint or settings["Entrypoint"]), *arguments]
        return subprocess.run(
            ["buildah", "run", "--env=CHECKPOINT_DISABLE=1", *options, container, "--", *command],
            capture_output=True,
            text=True,
        )
    finally:
        buildah("rm", container)


@pytest.fixture
def folder(tmp_path):
    """A mapping, a configuration, and a YAML file that is neither."""
    for name in ("shop.yaml", "main.tf"):
        shutil.copy(DEMO / name, tmp_path)
    (tmp_path / "versions.tf").write_text(Release.local("shop").requirement)
    (tmp_path / "compose.yaml").write_text("version: 1\nservices: {}\n")
    (tmp_path / "cli.tfrc").write_text(ONLY_THE_MIRROR)
    tmp_path.chmod(0o755)
    return tmp_path


def test_it_runs_the_pinned_opentofu_without_root():
    user, version, *_ = run("-c", "id -u; tofu version", entrypoint=["sh"]).stdout.splitlines()
    assert (user, version) == ("1000", "OpenTofu v1.11.5")


def test_it_runs_the_demo():
    result = run("demo")
    assert result.returncode == 0, result.stderr
    assert "Destroy complete" in result.stdout


def test_it_applies_a_mounted_folder_as_the_folders_owner(folder, api):
    widgets = api.collection("/widgets")
    api.on("POST /widgets", lambda request: {"data": widgets.add(request.json)})
    api.on("GET /widgets/{id}", lambda request: {"data": widgets.read(request)})
    os.chown(folder, 4242, 4242)
    options = [
        f"--volume={folder}:/workspace",
        f"--env=SHOP_BASE_URL={api.url}",
        "--env=TF_CLI_CONFIG_FILE=/workspace/cli.tfrc",
    ]
    refused = run("plan", options=options)
    assert (refused.returncode, "Add --user" in refused.stderr) == (1, True)

    options.append("--user=4242:4242")
    applied = run("apply", "-auto-approve", options=options)
    assert applied.returncode == 0, applied.stderr
    assert [widget["name"] for widget in widgets.items.values()] == ["Sprocket"]
    assert (folder / "terraform.tfstate").stat().st_uid == 4242
    assert run("plan", "-detailed-exitcode", options=options).returncode == 0
