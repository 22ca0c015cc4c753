"""Puts off imports that libraries make for features that the plugin doesn't use."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from types import ModuleType


class _StandIn(ModuleType):
    """Imports the real module if it is ever used. importlib's LazyLoader would load it at `import`."""

    def __getattr__(self, attribute: str) -> object:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        self.withdraw()
        return getattr(importlib.import_module(self.__name__), attribute)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


@contextlib.contextmanager
def deferred(*names: str) -> Iterator[None]:
    """Whatever imports one of `names` inside this block gets a stand-in."""
    stand_ins = [_StandIn(name) for name in names]
    for stand_in in stand_ins:
        sys.modules.setdefault(stand_in.__name__, stand_in)
    try:
        yield
    finally:
        for stand_in in stand_ins:
            stand_in.withdraw()


class _Hollow(ModuleType):
    def __getattr__(self, attribute: str) -> None:
        return None


def hollow_out(*names: str) -> None:
    """Give every name in these modules the value None, for good. Only for a process that is thrown away."""
    for name in names:
        sys.modules.setdefault(name, _Hollow(name))
