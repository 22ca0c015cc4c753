"""`restprov package`. scripts/installs also runs a package after deleting the environment that built it."""

import hashlib
import json
import shutil
import sys

import pytest

from restprov.cli.main import main
from restprov.distribution.mirror import this_target

MAPPING = """\
version: 1
provider:
  name: shop
  auth: {type: aws_sigv4, service: execute-api}
include: [../parts/widget.yaml]
"""
INCLUDED = """\
resources:
  widget:
    path: /widgets
    attributes:
      id: {type: string, computed: true}
      name: {type: string, required: true, validate: {pattern: "^[A-Z]"}}
      shout: {type: string, computed: true, read: upper(name)}
"""
SOURCE = "example.com/acme/shop"
STEM = "terraform-provider-shop_2.1.0"


def write_sources(folder, mapping=MAPPING):
    for name, text in {"api/shop.yaml": mapping, "parts/widget.yaml": INCLUDED}.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(text)
    return str(folder / "api/shop.yaml")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A mirror with the packaged provider, whose mapping is gone."""
    sources, mirror = tmp_path_factory.mktemp("my sources"), tmp_path_factory.mktemp("my mirror")
    options = ["--dir", str(mirror), "--source", SOURCE, "--version", "2.1.0", "--registry"]
    assert main(["package", write_sources(sources), *options]) == 0
    shutil.rmtree(sources)
    return mirror


def needs_the_build(test):
    return pytest.mark.slow(pytest.mark.xdist_group("package")(test))


@needs_the_build
@pytest.mark.parametrize("layout", ["unpacked", "zip"])
def test_it_runs_with_only_the_cli_on_path(
    built, workspace, tls_api, certificate_authority, tmp_path, layout
):
    if layout == "zip":
        (workspace.mirror / SOURCE).mkdir(parents=True)
        shutil.copy(built / f"{STEM}_{this_target()}.zip", workspace.mirror / SOURCE)
    else:
        shutil.copytree(built / "example.com", workspace.mirror / "example.com")
    tls_api.collection("/widgets")
    workspace.require("shop", SOURCE)
    workspace.env = {name: workspace.env[name] for name in ("TF_CLI_CONFIG_FILE", "CHECKPOINT_DISABLE")} | {
        "PATH": str(tmp_path),
        "HOME": str(tmp_path),
        "SHOP_BASE_URL": tls_api.url,
        "SHOP_CA_CERT": certificate_authority.cert_pem.bytes().decode(),
        "AWS_REGION": "eu-west-1",
        "AWS_ACCESS_KEY_ID": "AKIDEXAMPLE",
        "AWS_SECRET_ACCESS_KEY": "not a real key",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    workspace.write('resource "shop_widget" "a" { name = "Sprocket" }')
    workspace.apply()
    assert workspace.state["shop_widget.a"]["shout"] == "SPROCKET"
    assert tls_api.writes[0].headers["Authorization"].startswith("AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/")
    assert workspace.plan().actions == {}


@needs_the_build
def test_it_carries_the_libraries_licences_and_no_development_tool(built):
    folder = built / SOURCE / "2.1.0" / this_target()
    notices = (folder / "THIRD_PARTY_LICENSES.txt").read_text(encoding="utf-8")
    assert all(f"==== {name} " in notices for name in ("Python", "grpcio", "cryptography", "httpx"))
    modules = {path.name for path in (folder / "runtime").iterdir()}
    assert modules >= {"botocore", "certifi", "httpx", "jmespath", "jsonschema", "oauthlib"}
    assert modules & {"click", "pytest", "rich", "setuptools"} == set()


@needs_the_build
def test_the_checksums_cover_the_zip_and_the_manifest(built):
    names = [f"{STEM}_{this_target()}.zip", f"{STEM}_manifest.json"]
    assert (built / f"{STEM}_SHA256SUMS").read_text().splitlines() == [
        f"{hashlib.sha256((built / name).read_bytes()).hexdigest()}  {name}" for name in names
    ]
    assert json.loads((built / names[1]).read_text()) == {
        "version": 1,
        "metadata": {"protocol_versions": ["6.0"]},
    }


@pytest.mark.parametrize(
    "option",
    ["--source=acme/shop", "--source=../../x", "--source=a.com/b/c_d", "--version=v1.0.0", "--version=1/.."],
)
def test_a_source_or_version_that_the_cli_would_refuse_is_refused(option, capsys):
    with pytest.raises(SystemExit):
        main(["package", "shop.yaml", option])
    assert " like " in capsys.readouterr().err


def test_an_include_that_cannot_travel_is_refused(tmp_path, capsys):
    mapping = write_sources(tmp_path, MAPPING.replace("..", str(tmp_path)))
    assert main(["package", mapping, "--dir", str(tmp_path / "dist")]) == 1
    assert "Include it by a path relative to the mapping" in capsys.readouterr().err


def test_without_the_extra_it_says_how_to_get_it(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "PyInstaller", None)
    assert main(["package", write_sources(tmp_path), "--dir", str(tmp_path / "dist")]) == 1
    assert 'pip install ".[package]"' in capsys.readouterr().err
