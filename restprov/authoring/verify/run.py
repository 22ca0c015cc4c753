"""Runs the samples in order, and deletes what they made in reverse."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing

from restprov.api.session import Session
from restprov.api.settings import read_settings
from restprov.authoring.verify.lifetime import standing_object
from restprov.authoring.verify.sample_run import SampleRun
from restprov.authoring.verify.samples import Sample
from restprov.authoring.verify.side_effects import check_at_rest
from restprov.authoring.verify.spares import drop_unused_spares, make_spare
from restprov.authoring.verify.trial import Shared, Trial
from restprov.mapping.catalog import Mapping


class Run:
    """One run of `restprov verify`: its session with the API, and a trial for each sample."""

    def __init__(self, mapping: Mapping, samples: list[Sample], *, fixing: bool) -> None:
        self._session = Session(read_settings(mapping.provider, {}))
        self._stop_steps = self._session.stopping
        self._stop_deletes = threading.Event()
        self.shared = Shared(self._session, samples, fixing=fixing)
        self.secrets = self.shared.secrets
        self.shared.make_spare = make_spare
        self._trials = [Trial(sample, self.shared) for sample in samples]

    @property
    def trials(self) -> list[Trial]:
        """Each sample's trial, after those of its spares. An unused spare counts only if it left a trace."""
        return [
            one
            for trial in self._trials
            for one in trial.with_spares
            if one is trial
            or one.sample.name in self.shared.made
            or one.result.left
            or one.result.diagnostics
        ]

    @property
    def servers(self) -> list[str]:
        """Every address that a request may go to."""
        settings = self._session.settings
        others = (origin.render({"provider": settings.arguments}) for origin in settings.provider.origins)
        return list(dict.fromkeys(filter(None, [self._session.base_url, *others])))

    def interrupt(self) -> None:
        """Skip to the deletes. A second call gives those up too."""
        if self._stop_steps.is_set():
            self._stop_deletes.set()
            self._session.abandon_writes()
        self._stop_steps.set()

    def execute(self, parallel: int, on_done: Callable[[], object]) -> None:
        """Try every sample, `parallel` at a time. `on_done` follows its steps, and its deletes."""
        runs = [SampleRun(trial) for trial in self._trials]
        with closing(self._session):
            try:
                self._try(runs, parallel, on_done)
                for trial in self.trials:
                    if obj := standing_object(self.shared, trial.sample.name):
                        trial.step("read", check_at_rest(obj), announce=False)
            finally:
                self._session.stopping = self._stop_deletes
                for trial in reversed(self._trials):
                    for ending in reversed([e for one in trial.with_spares for e in one.endings]):
                        ending.clean_up()
                    on_done()
                for trial in reversed(self._trials):
                    for ending in reversed([e for one in trial.with_spares for e in one.endings]):
                        ending.recheck()
                for trial in self.trials:
                    trial.renew_names()

    def _try(self, runs: list[SampleRun], parallel: int, on_done: Callable[[], object]) -> None:
        needed = {name for trial in self.trials for name in trial.sample.needs}

        def run_one(run: SampleRun, earlier: list[Future[None]]) -> None:
            wait(earlier)
            run.run(is_needed=run.trial.sample.name in needed)
            drop_unused_spares(run.trial)
            on_done()

        # The pool starts them in order, so whatever one waits for has been started.
        started: list[tuple[Sample, Future[None]]] = []
        with ThreadPoolExecutor(parallel) as pool:
            for run in runs:
                own = run.trial.sample
                # A repair may refer to any sample that others do. Two of one resource would edit one mapping.
                parents = needed if self.shared.fixing else own.needs
                earlier = [
                    done for other, done in started if other.name in parents or other.resource == own.resource
                ]
                started.append((own, pool.submit(run_one, run, earlier)))
            # With a time-out, since on Windows no signal ends a plain wait.
            while wait([done for _, done in started], timeout=0.5).not_done:
                pass
        for _, done in started:
            done.result()
