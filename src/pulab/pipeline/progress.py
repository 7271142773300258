"""How many of a study's runs the store holds, and how long the others will take."""

import time

from pulab.pipeline.forecast import Forecast, Work, spell_time
from pulab.study.storage.folders import STORE
from pulab.study.storage.store import RunStore

# Until about this many seconds of work are done, the forecast's pace counts for more than the observed one.
SETTLING_SECONDS = 20


class Progress:
    def __init__(self, forecast: Forecast, workers: int) -> None:
        self.forecast = forecast
        self.workers = workers
        self.started = time.monotonic()
        self.trained: dict[str, int] = {}  # runs, by the job's output
        self._counted: set[str] = set()  # the datasets whose training has begun

    def begin(self, output: str) -> None:
        """Update the forecast as a training job starts.

        A dataset's size and its runs' keys are known for sure only once its training begins.
        """
        dataset = self.forecast.plan.cells[output][0].sampling.dataset
        if not self._counted:
            self.started = time.monotonic()
        if dataset not in self._counted:
            self._counted.add(dataset)
            self.forecast.look_at(dataset)

    def count(self, output: str, has_finished: bool = False) -> None:
        work = self.forecast.work[output]
        store = RunStore(STORE)
        self.trained[output] = work.runs - work.stored if has_finished else sum(key in store for key in work.keys)

    def end_encoding(self, output: str) -> None:
        self.forecast.work[output] = Work()

    @property
    def runs(self) -> int:
        return self.forecast.stored + sum(self.trained.values())

    @property
    def seconds_left(self) -> float:
        """The forecast for the rest, corrected by how far off it has been."""
        work = self.forecast.work
        shares = {job: runs / (work[job].runs - work[job].stored) for job, runs in self.trained.items() if runs}
        done = sum(share * work[job].seconds for job, share in shares.items())
        workers = max(1, min(self.workers, sum(part.seconds > 0 for part in work.values())))
        correction = (time.monotonic() - self.started + SETTLING_SECONDS) / (done / workers + SETTLING_SECONDS)
        return (correction if self.trained else 1) * (self.forecast.seconds - done) / workers

    def __str__(self) -> str:
        is_known = self.runs < self.forecast.runs and not self.forecast.unsized
        left = f", about {spell_time(self.seconds_left)} left" if is_known else ""
        return f"{self.runs} of {self.forecast.runs} runs{left}"
