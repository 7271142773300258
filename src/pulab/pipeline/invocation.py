"""What the main process of the workflow does around the jobs: tidy up, forecast, check, and say how it ended."""

import atexit
import logging
import os
import shlex
import signal
import sys
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from types import FrameType
from typing import Any

from snakemake.logging import logger

from pulab.errors import InputError
from pulab.pipeline import recovery
from pulab.pipeline.checks import check
from pulab.pipeline.display import Display
from pulab.pipeline.environment import Devices
from pulab.pipeline.forecast import Forecast
from pulab.pipeline.job import errors_since
from pulab.pipeline.plan import Plan
from pulab.pipeline.progress import Progress
from pulab.pipeline.reports import PAPER, Report
from pulab.pipeline.requests import requests_text
from pulab.study.storage.folders import STORE


class Invocation:
    """The Snakefile calls `prepare` as it is read, and Snakemake's hooks call `start`, `succeed` and `fail`."""

    def __init__(self, workflow: Any, plan: Plan, reports: Iterable[Report], devices: Devices) -> None:
        self.workflow = workflow
        self.plan = plan
        self.reports = list(reports)
        self.devices = devices
        self.is_dry_run = workflow.output_settings.dryrun
        self.started = time.time()
        self.is_interrupted = False
        handlers = workflow.logger_manager.get_log_handlers()
        self.display = next((handler for handler in handlers if isinstance(handler, Display)), None)

    def prepare(self) -> None:
        advice = recovery.lock_advice(self.plan)
        if not advice:  # under a lock, the files may be a running study's
            self._tidy()
        elif not {"--unlock", "--nolock"} & {*sys.argv}:
            atexit.register(print, advice, file=sys.stderr)  # below Snakemake's own message
        if self.is_dry_run:  # which has no hooks
            forecast = self._forecast()
            atexit.register(self._end_dry_run, forecast, " ".join(forecast.sentences()))

    def start(self) -> None:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, self._interrupt)
        self._drop_idle_rate_limit()
        if self._trains:
            forecast = self._forecast()
            _say(" ".join(forecast.sentences()))
            if self.devices.note:
                _say(self.devices.note, logging.WARNING)
            self._check(forecast)
            if self.display:
                self.display.progress = Progress(forecast, forecast.cores or self.workflow.resource_settings.nodes)

    def succeed(self) -> None:
        for report in reversed(self.reports):
            is_new = report.page.exists() and report.page.stat().st_mtime >= self.started
            if is_new and not report.record:
                _say("\n" + report.page.with_name("summary.txt").read_text(encoding="utf-8"))
            if is_new and report.record != PAPER:
                _say(report.whereabouts)
        # Its job said so long ago.
        for report in self.reports:
            if report.record == PAPER and report.page.exists():
                _say(f"The paper's are in {report.folder}/.")
        if self._trains and recovery.outputs_with_failures(self.plan):
            remedy = f"The tracebacks are in {self.plan.logs}/train/, and the same command tries those runs again"
            sys.exit(f"Error: a method raised an error, so some runs are marked as failed. {remedy}.")

    def fail(self) -> None:
        if self.is_interrupted:
            kept = f"Finished runs are kept in {STORE}/, and data and features in {self.plan.study.cache_dir}/"
            _say(f"Interrupted. {kept}; the same command goes on from there.", logging.WARNING)
            return
        if self._keeps_going or not self.workflow.local_exec:  # the job's own words are far above, or on its node
            for message in errors_since(self.started, self.plan.logs):
                _say(message, logging.ERROR)
        if len(self.plan.study.trained_datasets) > 1:
            others = "All else has finished." if self._keeps_going else "To finish the rest, add --keep-going."
            _say(f"{others} The target 'partial' then reports on that:\n  {self._partial_command}", logging.WARNING)

    @property
    def _trains(self) -> bool:
        return any(job.rule.name == "train" for job in self._jobs)

    @property
    def _jobs(self) -> list[Any]:
        """Return the jobs that this invocation has to run. There are none if Snakemake stopped before it knew."""
        dag = self.workflow.dag
        return [] if dag is None else list(dag.needrun_jobs(exclude_finished=False))

    @property
    def _targets(self) -> Iterable[str]:
        return self.workflow.dag_settings.targets if self.workflow.dag_settings else ()

    @property
    def _keeps_going(self) -> bool:
        return bool(self.workflow.execution_settings.keep_going)

    @property
    def _partial_command(self) -> str:
        settings = self.workflow.config_settings
        keys = ["--config", *settings.config_args] if settings.config_args else []
        return shlex.join(["pulab", "run", *map(os.path.relpath, settings.configfiles), "partial", *keys])

    def _drop_idle_rate_limit(self) -> None:
        """Remove Snakemake's limit on jobs per second where fewer jobs than that can run at once.

        Under a limit, every finished job makes the scheduler wake once more each second. After 250 jobs it
        takes a third of a core from training. No flag turns the limit off.
        """
        scheduler = self.workflow.scheduler
        limit = scheduler.job_rate_limiter
        settings = self.workflow.resource_settings
        if limit and limit.timespan <= 1 and limit.max_jobs >= (settings.nodes or settings.cores):
            scheduler.job_rate_limiter = None

    def _check(self, forecast: Forecast) -> None:
        try:
            warning = check(forecast, self.devices.fault, self._keeps_going)
        except InputError as error:
            sys.exit(str(error))
        if warning:
            _say(warning, logging.WARNING)

    def _end_dry_run(self, forecast: Forecast, outlook: str) -> None:
        if self._trains:
            is_for_a_cluster = self.workflow.resource_settings.nodes
            requests = requests_text(self._jobs, forecast) if is_for_a_cluster else ""
            print(*filter(None, [requests, self.devices.note, outlook]), sep="\n")

    def _tidy(self) -> None:
        for output, damaged in recovery.damaged_outputs(self.plan):
            if self.is_dry_run:
                _say(f"{damaged} is damaged or gone, and a real run would make it again.", logging.WARNING)
            else:
                output.unlink(missing_ok=True)
                _say(f"{damaged} is damaged or gone, and will be made again if it is needed.", logging.WARNING)
        trains_nothing = self.is_dry_run or any("partial" in target for target in self._targets)
        for output in [] if trains_nothing else recovery.outputs_with_failures(self.plan):
            output.unlink()
            Path(self.plan.collected).unlink(missing_ok=True)

    def _forecast(self) -> Forecast:
        settings = self.workflow.resource_settings
        # A dry run has an executor of its own, but keeps the number of a cluster's jobs.
        is_local = not settings.nodes if self.is_dry_run else self.workflow.local_exec
        return Forecast(self.plan, (settings.cores or 1) if is_local else None)

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        self.is_interrupted = True
        if self.display:
            self.display.interrupted.set()
        signal.default_int_handler(number, frame)


def _say(text: str, level: int = logging.INFO) -> None:
    """Print through Snakemake's log, so that the text keeps its place among the other messages."""
    logger.log(level, text, extra={"for_user": True})
