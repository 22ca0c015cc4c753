import os
import re
import subprocess
import sysconfig
from pathlib import Path

RESTPROV = Path(sysconfig.get_path("scripts")) / "restprov"


def demo(*arguments, **options):
    return subprocess.run([RESTPROV, "demo", *arguments], capture_output=True, text=True, **options)


def test_the_demo_shows_a_whole_life_and_leaves_nothing_behind(cli, tmp_path):
    run = demo("--cli", cli, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)})

    assert (run.returncode, run.stderr) == (0, "")
    *_, created, unchanged, drifted, repaired, destroyed = re.split(r"(?m)^== ", run.stdout)
    assert "1 added, 0 changed, 0 destroyed" in created
    assert "No changes." in unchanged
    assert re.findall(r"~ (\w+) += (.*) -> (.*)", drifted) == [("colour", '"red"', '"blue"')]
    assert re.search(r'API: PUT /widgets/w1 .*"blue".* -> 200', repaired)
    assert "API: DELETE /widgets/w1 -> 200" in destroyed
    assert "Warning" not in run.stdout
    assert list(tmp_path.iterdir()) == []


def test_without_a_cli_the_demo_says_what_to_install(tmp_path):
    run = demo(env=os.environ | {"PATH": str(tmp_path)})

    assert run.returncode == 1
    assert "needs terraform or tofu on PATH" in run.stderr
    assert "Traceback" not in run.stderr
