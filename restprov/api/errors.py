"""The ways in which a request, a read or a wait can fail."""

from restprov.api.reply import Reply
from restprov.values.diagnostics import Diagnostic


class RequestError(Diagnostic):
    """A request that didn't succeed."""

    def __init__(self, summary: str, detail: str, reply: Reply | None, *, uncertain: bool = False) -> None:
        super().__init__(summary, detail)
        self.reply = reply
        # The API may have carried it out all the same.
        self.uncertain = uncertain


class Gone(RequestError):
    """The object doesn't exist."""


class Elsewhere(Diagnostic):
    """A read led to an object with another identity."""


class WaitFailed(Diagnostic):
    """The wait's `failed` held."""
