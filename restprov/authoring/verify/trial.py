"""Takes one sample through its steps."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from restprov.authoring.verify.absence import check_gone, is_gone
from restprov.authoring.verify.clearing import clear, removable
from restprov.authoring.verify.contradictions import Contradictions
from restprov.authoring.verify.creating import Creation
from restprov.authoring.verify.findings import Finding, Outcome, first_paragraph
from restprov.authoring.verify.importing import check_import
from restprov.authoring.verify.listing import check_list
from restprov.authoring.verify.reading import drifting, thin_reply, unfilled
from restprov.authoring.verify.samples import Sample
from restprov.authoring.verify.specimen import Specimen
from restprov.authoring.verify.updating import fix_update
from restprov.lifecycle.identity import import_id
from restprov.lifecycle.plan import plan
from restprov.lifecycle.private import Stored
from restprov.mapping.mapper.walk import Object
from restprov.redaction.secrets import Secrets
from restprov.rest.session import Session
from restprov.values.diagnostics import Diagnostic, as_diagnostic

Progress = Callable[[str, str], None]


class Trial:
    def __init__(self, sample: Sample, session: Session, secrets: Secrets, progress: Progress) -> None:
        self.sample = sample
        self.specimen = Specimen(session, secrets, sample.revision)
        self.outcome = Outcome(sample.name)
        self._session = session
        self._progress = progress
        self._creation: Creation | None = None
        self._config: Object = {}
        self._contradictions = Contradictions(self.specimen, self.outcome)

    def run(self, made: dict[str, Object], *, is_needed: bool) -> None:
        """Every step but the delete. `is_needed` says that later samples refer to this one."""
        specimen, outcome, contradictions = self.specimen, self.outcome, self._contradictions
        try:
            self._config, updated = self.sample.configurations(made)
        except Diagnostic as diagnostic:
            outcome.findings.append(Finding("create", self.sample.place, str(diagnostic)))
            return
        self._step("create", self._create())
        if not specimen.sightings:
            return
        readable = specimen.entry.readable
        if readable and not self._step("read", self._read()):
            return
        if updated != self._config:
            self._step("update", self._update(updated))
        if not specimen.sightings:
            return
        if readable:
            self._step("read", contradictions.explain(self._config), announce=False)
            self._step("import", check_import(specimen, self._config, contradictions.reported))
        if "list" in specimen.entry.requests:
            self._step("list", check_list(specimen))
        optional = removable(specimen.entry.attributes, self._config)
        if attributes := [a for a in optional if a.lineage not in contradictions.reported]:
            self._step("clear", clear(specimen, self._config, attributes))
            self._step("clear", contradictions.explain(self._config, restore=is_needed), announce=False)

    def clean_up(self) -> None:
        specimen, creation = self.specimen, self._creation
        if creation and creation.unaccounted:
            with suppress(Diagnostic):
                creation.recovery.search()
            if specimen.stored.state is None:
                self._leave(creation.recovery.values(), "may exist: its create failed with no usable ID")
        if specimen.stored.state is None:
            return
        if "delete" not in specimen.entry.requests:
            self._leave(specimen.state, 'stays, as its mapping says "delete: false"')
        else:
            self._remove()

    def look_again(self) -> None:
        """An object that wouldn't go may have gone with its parent."""
        specimen = self.specimen
        if self.outcome.left_behind and specimen.stored.state and specimen.was_seen:
            with suppress(Diagnostic):
                if is_gone(specimen):
                    self.outcome.left_behind = None

    def _step(self, step: str, findings: Iterable[Finding], *, announce: bool = True) -> bool:
        """Whether it ran to its end."""
        if self._session.stopping.is_set():
            return False
        if announce:
            self._progress(self.sample.name, step)
        try:
            for finding in findings:
                if not self._session.stopping.is_set():
                    self.outcome.findings.append(finding)
        except Exception as error:
            if not self._session.stopping.is_set():
                request = self.specimen.entry.requests.get(step, (self.specimen.entry,))[0]
                self.outcome.findings.append(Finding(step, request.place, str(as_diagnostic(error))))
            return False
        if not self._session.stopping.is_set():
            self.outcome.steps_run.add(step)
        return step in self.outcome.steps_run

    def _create(self) -> Iterator[Finding]:
        self._creation = Creation(self.specimen, self._config)
        yield from self._creation.run()
        for sighting in self.specimen.sightings:
            yield from thin_reply(self.specimen, sighting)

    def _read(self) -> Iterator[Finding]:
        """A second read, as the next plan would make."""
        specimen = self.specimen
        specimen.sightings.append(again := specimen.sightings[0]._replace(step="read", found=specimen.look()))
        if self.outcome.verdict("create") == "ok":
            yield from drifting(specimen, again)
        yield from unfilled(specimen)

    def _update(self, config: Object) -> Iterator[Finding]:
        specimen = self.specimen
        prior = specimen.state
        if plan(specimen.revision.mapper, config, prior, specimen.stored.private).replaces:
            yield from self._replace(config)
            return
        try:
            sighting = specimen.write("update", config)
        except Diagnostic as diagnostic:
            before = Stored(prior, specimen.stored.private)
            fix = fix_update(specimen, config, prior, diagnostic)
            place = specimen.entry.requests["update"][-1].place
            yield Finding("update", place, first_paragraph(diagnostic), fix)
            if not fix:
                return
            sighting = specimen.write("update", config)._replace(before=before)
        specimen.sightings.append(sighting)
        self._config = sighting.config
        yield from thin_reply(specimen, sighting)

    def _replace(self, config: Object) -> Iterator[Finding]:
        yield from self._contradictions.explain(self._config)
        if "delete" in self.specimen.entry.requests and self._remove():
            self._config, self.specimen.sightings = config, []
            yield from (finding._replace(step="update") for finding in self._create())

    def _remove(self) -> bool:
        """Deletes the object. Whether it is gone."""
        specimen, stored = self.specimen, self.specimen.stored
        assert stored.state is not None
        self._leave(stored.state, "wasn't deleted")
        if not self._step("delete", self._delete()):
            return False
        # The checks, and `look_again`, need its identity.
        specimen.stored = stored
        self._leave(stored.state, "may still exist after its delete")
        if specimen.was_seen:
            self._step("gone", self._confirm())
        elif any(reply.status < 300 for reply in specimen.replies):
            self.outcome.left_behind = None
        if not self.outcome.left_behind:
            specimen.stored = Stored(None)
        return not self.outcome.left_behind

    def _delete(self) -> Iterator[Finding]:
        self.specimen.carry_out(self.specimen.call(), None, None)
        yield from ()

    def _confirm(self) -> Iterator[Finding]:
        sightings = self.specimen.sightings
        finding = check_gone(self.specimen, sightings[-1].found if sightings else None)
        if not finding or finding.fix:
            self.outcome.left_behind = None
        if finding:
            yield finding

    def _leave(self, values: Object, why: str) -> None:
        mapper = self.specimen.revision.mapper
        self.outcome.left_behind = f'{mapper.entry.type_name} "{import_id(mapper, values)}" {why}'
