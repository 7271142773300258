"""How many of a study's runs are done, and how long the others will take."""

import time
from dataclasses import dataclass

from pulab.pipeline.forecast import Forecast, spell_time
from pulab.pipeline.job import JobLog

# Until about this many seconds of work are done, the forecast's pace counts for more than the observed one.
SETTLING_SECONDS = 20


@dataclass
class Share:
    runs: int
    work: float  # from 0 to 1


class Progress:
    def __init__(self, forecast: Forecast, workers: int) -> None:
        self.forecast = forecast
        self.workers = workers
        self.shares: dict[str, Share] = {}  # by the job's output
        self.started: float | None = None

    def update(self, output: str, log: JobLog, has_finished: bool) -> None:
        work = self.forecast.work.get(output)
        if not work:
            return
        if work.seconds and self.started is None:
            self.started = time.monotonic()
        if has_finished:
            self.shares[output] = Share(work.runs, 1)
        elif work.runs:
            runs = min(work.runs, log.trained + max(log.reused, work.stored))
            self.shares[output] = Share(runs, (runs - work.stored) / max(1, work.runs - work.stored))
        else:
            self.shares[output] = Share(0, log.encoded)

    @property
    def runs(self) -> int:
        done = {output: work.stored for output, work in self.forecast.work.items()}
        return sum({**done, **{output: share.runs for output, share in self.shares.items()}}.values())

    @property
    def seconds_left(self) -> float:
        """The forecast for the rest, corrected by how far off it has been."""
        work = self.forecast.work
        done = sum(share.work * work[output].seconds for output, share in self.shares.items() if output in work)
        elapsed = 0 if self.started is None else time.monotonic() - self.started
        workers = max(1, min(self.workers, sum(part.seconds > 0 for part in work.values())))
        correction = (elapsed + SETTLING_SECONDS) / (done / workers + SETTLING_SECONDS)
        return correction * (self.forecast.seconds - done) / workers

    @property
    def time_left(self) -> str:
        is_known = self.runs < self.forecast.runs and not self.forecast.unsized
        return f"about {spell_time(self.seconds_left)} left" if is_known else ""
