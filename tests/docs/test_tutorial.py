"""docs/tutorial.md, typed in as it stands."""

import re
import subprocess

from tests.docs.pages import ROOT, blocks


def squeezed(text):
    return " ".join(text.split())


def test_each_command_succeeds_and_prints_what_the_page_shows(workspace):
    # The first block installs restprov, which the tests run in already.
    _, start, *steps = blocks(ROOT / "docs" / "tutorial.md")
    options = {"cwd": workspace.directory, "env": workspace.env, "text": True, "stdout": subprocess.PIPE}
    with subprocess.Popen(["sh", "-c", f"exec {start.text}"], **options) as shop:
        try:
            export, output = shop.stdout.readline(), ""
            for step in steps:
                if step.language == "sh":
                    script = export + step.text.replace("terraform ", f"{workspace.cli} ")
                    result = subprocess.run(["sh", "-ec", script], stderr=subprocess.STDOUT, **options)
                    assert result.returncode == 0, result.stdout
                    output = squeezed(result.stdout)
                    assert "Warning: The API" not in output
                elif step.language == "text":
                    for line in step.text.splitlines():
                        assert re.search(".*".join(map(re.escape, squeezed(line).split("..."))), output), (
                            output
                        )
                else:
                    workspace.write(step.text, re.search(r"Save this as\s+`(.+)`", step.lead)[1])
        finally:
            shop.terminate()
