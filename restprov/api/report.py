"""What an operation has to say beside its result."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from restprov.redaction.secrets import Secrets
from restprov.values.diagnostics import Diagnostic

if TYPE_CHECKING:
    from restprov.api.reply import Reply


class Exchange(NamedTuple):
    """One request on the wire, for logs and traces. Nothing in it is masked yet."""

    method: str
    url: str
    headers: dict[str, str]
    body: Any
    # None if no reply came.
    reply: "Reply | None"
    seconds: float
    # It signs in, so all of both bodies is secret.
    confidential: bool


class Report:
    def __init__(self) -> None:
        self.secrets = Secrets()
        self.diagnostics: list[Diagnostic] = []
        self.on_exchange: Callable[[Exchange], None] | None = None
        self.on_progress: Callable[[str], None] | None = None

    def warn(self, summary: str, detail: str) -> None:
        self.diagnostics.append(Diagnostic(summary, detail, warning=True))

    def progress(self, message: str) -> None:
        if self.on_progress:
            self.on_progress(self.secrets.mask(message))
