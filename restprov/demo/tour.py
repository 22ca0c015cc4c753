"""The demo's steps: one widget's whole life, with the real CLI."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from restprov.demo.api import running_shop
from restprov.testing import RunFailed, Workspace


@dataclass(frozen=True)
class Step:
    title: str
    command: str
    output: str
    requests: tuple[str, ...] = ()


def tour(cli: str, directory: Path) -> Iterator[Step]:
    """Take each step in `directory`. Raises RunFailed if one doesn't end as its title says."""
    workspace = Workspace(cli, directory)
    mapping = (files(__package__) / "shop.yaml").read_text("utf-8")
    configuration = (files(__package__) / "main.tf").read_text("utf-8")
    yield Step("A mapping describes the API", "cat shop.yaml", mapping)
    workspace.write(configuration)
    yield Step("The configuration uses its types", "cat main.tf", configuration)
    workspace.install(mapping, "shop.yaml")
    workspace.run("init")
    yield Step("The mapping becomes a provider", f"restprov install shop.yaml && {cli} init", "")

    with running_shop() as shop:
        workspace.env |= {"SHOP_BASE_URL": shop.url, "no_proxy": "127.0.0.1"}

        def run(title: str, *arguments: str, exit_code: int = 0) -> Step:
            shop.log.clear()
            result = workspace.run(*arguments)
            if result.exit_code != exit_code:
                raise RunFailed(f'"{title}" did not hold:\n{result.output}')
            return Step(title, " ".join([cli, *arguments]), result.output, tuple(shop.log))

        plan = ("plan", "-detailed-exitcode")
        yield run("Apply creates the widget", "apply", "-auto-approve")
        yield run("The next plan is empty, though the API added a timestamp and reordered the tags", *plan)
        [widget] = shop.widgets.values()
        widget["style"]["colour"] = "red"
        yield run(
            "Someone paints it red in the API; the plan shows that one nested field", *plan, exit_code=2
        )
        yield run("Apply repairs it", "apply", "-auto-approve")
        yield run("Destroy deletes it", "destroy", "-auto-approve")
