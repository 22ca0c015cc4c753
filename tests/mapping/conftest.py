from textwrap import dedent, indent

import pytest

from restprov.mapping.loader import load_mapping
from restprov.values.diagnostics import Diagnostic

_HEAD = "version: 1\nprovider: {name: shop}\nresources:\n  widget:\n"


class Files:
    """Writes mappings into the working directory, and loads them."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, text, name="m.yaml"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())
        return path.relative_to(self.folder)

    def load(self, text, name="m.yaml"):
        return load_mapping(self.write(text, name))

    def errors(self, text, name="m.yaml"):
        with pytest.raises(Diagnostic) as raised:
            self.load(text, name)
        return str(raised.value).splitlines()

    def around(self, body):
        """A mapping whose resource `widget` has this body, from line 5 on."""
        return _HEAD + indent(dedent(body).lstrip("\n"), "    ")

    def resource(self, body):
        return self.load(self.around(body)).resources["shop_widget"]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Files(tmp_path)
