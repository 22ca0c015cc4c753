"""One provider instance: its mapping, its configuration and what it has open.

The first start of each command only asks for the schemas, so all that works on a mapping is imported late.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from restprov.plugin.service.cache import Loaded, load
from restprov.values.diagnostics import Diagnostic
from restprov.values.types import has_unknown

if TYPE_CHECKING:
    from restprov.api.session import Session
    from restprov.lifecycle.ephemeral import Lease
    from restprov.lifecycle.upgrade_state import Upgrader
    from restprov.mapping.catalog import Mapping
    from restprov.mapping.mapper.compiled import Mapper
    from restprov.mapping.mapper.walk import Object
    from restprov.mapping.model import Entry

_ENTRIES: dict[str, Callable[[Mapping, str], Entry | None]] = {
    "resource": lambda mapping, name: mapping.resources.get(name),
    "data source": lambda mapping, name: mapping.data_source(name),
    "ephemeral resource": lambda mapping, name: mapping.ephemeral_resources.get(name),
    "list": lambda mapping, name: mapping.list_block(name),
    "action": lambda mapping, name: mapping.actions.get(name),
}


class Instance:
    """What the RPCs of one provider instance share: the mapping, the configuration and the session."""

    def __init__(self, path: str, config: Object | None) -> None:
        self.config = config
        self.stopping = threading.Event()
        self.upgraders: dict[tuple[str, bool], Upgrader] = {}
        self.leases: dict[bytes, Lease] = {}
        self._guard = threading.RLock()
        self._path = path
        self._loaded: Loaded | Diagnostic | None = None
        self._mappers: dict[tuple[str, str], Mapper] = {}
        self._session: Session | None = None

    @property
    def loaded(self) -> Loaded:
        if self._loaded is None:
            with self._guard:
                try:
                    self._loaded = self._loaded or load(self._path)
                except Diagnostic as error:
                    self._loaded = error
        if isinstance(self._loaded, Diagnostic):
            # Indented, so that Terraform doesn't rewrap the lines.
            lines = "".join(f"\n  {line}" for line in str(self._loaded).splitlines())
            # The CLI adds full stops, so the last line isn't an error's.
            detail = (
                f"these are its errors\n{lines}\n\nRun `restprov check` on the mapping until it finds none"
            )
            raise Diagnostic("The provider's mapping can't be loaded", detail)
        return self._loaded

    @cached_property
    def mapping(self) -> Mapping:
        from restprov.mapping.catalog import Mapping, Snapshot

        return Mapping(Snapshot(**self.loaded.snapshot))

    def mapper(self, kind: str, type_name: str) -> Mapper:
        if (kind, type_name) not in self._mappers:
            from restprov.mapping.mapper.compiled import Mapper

            with self._guard:
                entry = _ENTRIES[kind](self.mapping, type_name)
                if entry is None:
                    raise Diagnostic(f"Unknown {kind} type", f'The mapping has no {kind} "{type_name}".')
                self._mappers.setdefault((kind, type_name), Mapper(entry))
        return self._mappers[kind, type_name]

    def configure(self, config: Object) -> None:
        with self._guard:
            self.close_session()
            self.config, self._session = config, None

    @property
    def is_unknown(self) -> bool:
        """Whether the provider block depends on something that only apply will tell."""
        return self._session is None and has_unknown(self.config)

    @property
    def session(self) -> Session:
        if self._session is None:
            from restprov.api.session import Session
            from restprov.api.settings import read_settings

            if self.config is None:
                raise Diagnostic("The provider isn't configured", "ConfigureProvider has to come first.")
            if self.is_unknown:
                names = ", ".join(name for name, value in self.config.items() if has_unknown(value))
                detail = f"It has no value yet for {names}. Apply what that depends on first, with -target."
                raise Diagnostic("The provider's configuration isn't known yet", detail)
            with self._guard:
                if self._session is None:
                    self._session = Session(read_settings(self.mapping.provider, self.config), self.stopping)
        return self._session

    def close_session(self) -> None:
        if self._session:
            self._session.close()
