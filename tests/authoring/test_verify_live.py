"""verify on real servers, with the examples' mappings and samples."""

from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def example(verify, monkeypatch):
    def run(name, server, *removed):
        for variable, value in server.env.items():
            monkeypatch.setenv(variable, value)
        mapping = (EXAMPLES / name / f"{name}.yaml").read_text()
        for text in removed:
            assert text in mapping
            mapping = mapping.replace(text, "")
        return verify(mapping, (EXAMPLES / name / "samples.yaml").read_text())

    return run


def assert_passes(result):
    assert result.status == 0
    assert all(row["create"] in ("ok", "note") and row["gone"] == "ok" for row in result.table.values())


def test_the_gitea_example_passes(example, gitea):
    assert_passes(example("gitea", gitea))
    assert gitea.http.get("/users/verify-user").status_code == 404
    assert gitea.http.get("/orgs/verify-org-renamed").status_code == 404


def test_keys_taken_out_of_the_gitea_example_are_named_again(example, gitea):
    result = example("gitea", gitea, ', clear: ""', ", returned: never", ", read: is_admin", ", sent: update")

    assert {
        "give user.password `returned: never`",
        "give user.admin `read: is_admin`",
        'give user.full_name `clear: ""`',
        "give repo.has_wiki `sent: update`",
        'give label.description `clear: ""`',
        "give webhook.secret `returned: never`",
    } <= set(result.fixes)
    assert "Left behind" not in result.out


def test_the_vault_example_passes(example, vault):
    assert_passes(example("vault", vault))


def test_the_rabbitmq_example_passes(example, rabbitmq):
    assert_passes(example("rabbitmq", rabbitmq))


def test_the_etcd_example_passes(example, etcd):
    assert_passes(example("etcd", etcd))


def test_the_nomad_example_passes(example, nomad):
    assert_passes(example("nomad", nomad))


def test_the_kubernetes_example_passes(example, kubernetes):
    assert_passes(example("kubernetes", kubernetes))
