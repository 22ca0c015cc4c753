"""Runs the samples in order, and deletes what they made in reverse."""

import threading

from restprov.api.session import Session
from restprov.api.settings import read_settings
from restprov.authoring.verify.results import SampleResult
from restprov.authoring.verify.sample_run import Progress, SampleRun
from restprov.authoring.verify.samples import Sample
from restprov.mapping.catalog import Mapping
from restprov.mapping.mapper.walk import Object
from restprov.redaction.secrets import Secrets


class Run:
    """One run of `restprov verify`: its session with the API, and its samples."""

    def __init__(self, mapping: Mapping, samples: list[Sample]) -> None:
        self._samples = samples
        self._session = Session(read_settings(mapping.provider, {}))
        self._stop_steps = self._session.stopping
        self._stop_deletes = threading.Event()
        self.secrets = Secrets()
        self.secrets.include(self._session.secrets)

    @property
    def servers(self) -> list[str]:
        """Every address that a request may go to."""
        settings = self._session.settings
        others = (origin.render({"provider": settings.arguments}) for origin in settings.provider.origins)
        return list(dict.fromkeys(filter(None, [self._session.base_url, *others])))

    def interrupt(self) -> None:
        """Skip to the deletes. A second call gives those up too."""
        (self._stop_deletes if self._stop_steps.is_set() else self._stop_steps).set()

    def execute(self, progress: Progress) -> list[SampleResult]:
        sample_runs = [SampleRun(sample, self._session, self.secrets, progress) for sample in self._samples]
        needed = {name for sample in self._samples for name in sample.needs}
        made: dict[str, Object] = {}
        try:
            for sample_run in sample_runs:
                if sample_run.sample.needs <= made.keys():
                    sample_run.run(made, is_needed=sample_run.sample.name in needed)
                if sample_run.obj.round_trips and sample_run.obj.stored.state:
                    made[sample_run.sample.name] = sample_run.obj.state
        finally:
            self._session.stopping = self._stop_deletes
            for sample_run in reversed(sample_runs):
                sample_run.clean_up()
            for sample_run in sample_runs:
                sample_run.recheck_left_behind()
            self._session.close()
        return [sample_run.result for sample_run in sample_runs]
