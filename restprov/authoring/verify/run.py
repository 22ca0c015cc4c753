"""Runs the samples in order, and deletes what they made in reverse."""

import threading

from restprov.authoring.verify.findings import Outcome
from restprov.authoring.verify.samples import Sample
from restprov.authoring.verify.trial import Progress, Trial
from restprov.mapping.catalog import Mapping
from restprov.mapping.mapper.walk import Object
from restprov.redaction.secrets import Secrets
from restprov.rest.session import Session
from restprov.rest.settings import read_settings


class Run:
    def __init__(self, mapping: Mapping, samples: list[Sample]) -> None:
        self._samples = samples
        self._session = Session(read_settings(mapping.provider, {}))
        self._trying = self._session.stopping
        self._cleaning = threading.Event()
        self.secrets = Secrets()
        self.secrets.include(self._session.secrets)

    @property
    def servers(self) -> list[str]:
        """Every address that a request may go to."""
        settings = self._session.settings
        others = (origin.render({"provider": settings.arguments}) for origin in settings.provider.origins)
        return list(dict.fromkeys(filter(None, [self._session.base_url, *others])))

    def interrupt(self) -> None:
        """The first time, goes on to the deletes. The second time, gives those up too."""
        (self._cleaning if self._trying.is_set() else self._trying).set()

    def carry_out(self, progress: Progress) -> list[Outcome]:
        trials = [Trial(sample, self._session, self.secrets, progress) for sample in self._samples]
        needed = {name for sample in self._samples for name in sample.needs}
        made: dict[str, Object] = {}
        try:
            for trial in trials:
                if trial.sample.needs <= made.keys():
                    trial.run(made, is_needed=trial.sample.name in needed)
                if trial.specimen.sightings and trial.specimen.stored.state:
                    made[trial.sample.name] = trial.specimen.state
        finally:
            self._session.stopping = self._cleaning
            for trial in reversed(trials):
                trial.clean_up()
            for trial in trials:
                trial.look_again()
            self._session.close()
        return [trial.outcome for trial in trials]
