from textwrap import dedent

import pytest

from restprov.authoring.verify import gone
from restprov.cli.main import main
from tests.support.verifying import RENAME, Verified


@pytest.fixture
def verify(api, tmp_path, monkeypatch, capsys):
    """Runs `restprov verify` in this process, against the mock."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHOP_BASE_URL", api.url)
    monkeypatch.setenv("SHOP_MAX_RETRIES", "0")
    monkeypatch.setattr(gone, "GONE_TIMEOUT_SECONDS", 0.3)

    def run(mapping, samples=RENAME, options=("--yes",)):
        (tmp_path / "mapping.yaml").write_text(mapping)
        (tmp_path / "samples.yaml").write_bytes(
            samples if type(samples) is bytes else dedent(samples).encode()
        )
        capsys.readouterr()
        status = main(["verify", "mapping.yaml", "samples.yaml", *options])
        verified = Verified(status, *capsys.readouterr(), mapping)
        assert "Internal error" not in verified.out
        print(verified.out)  # For the report of a failing test.
        return verified

    return run
