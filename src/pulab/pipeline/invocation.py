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
from types import FrameType
from typing import TYPE_CHECKING, Any

from snakemake.logging import logger
from snakemake.shell import shell
from snakemake_interface_logger_plugins.common import LogEvent

from pulab.errors import InputError
from pulab.pipeline import recovery
from pulab.pipeline.display import Display
from pulab.pipeline.environment import Devices
from pulab.pipeline.job import INTERRUPTED, errors_since
from pulab.pipeline.plan import STORE, Plan
from pulab.pipeline.reports import PAPER, Report

if TYPE_CHECKING:
    from pulab.pipeline.forecast import Forecast

TRAINING_RULE = "train"
DEFAULT_JOBS_A_SECOND = 100
SIGNS_OF_CTRL_C = (f"exit status {INTERRUPTED}.", "Signals.SIGINT")


class Invocation(logging.Filter):
    """Snakemake has no hook before it builds the graph of jobs, and none in a dry run. But it logs both moments,
    so this filters its log: it lets every record pass, and acts on some.
    """

    def __init__(self, workflow: Any, plan: Plan, reports: Iterable[Report], devices: Devices) -> None:
        super().__init__()
        self.workflow = workflow
        self.plan = plan
        self.reports = list(reports)
        self.devices = devices
        self.is_dry_run = workflow.output_settings.dryrun
        self.started = time.time()
        self.is_interrupted = False
        self.forecast: Forecast | None = None
        self.outlook = ""  # the forecast in words
        self.requests = ""  # in a dry run for a cluster, what its jobs would ask for
        self.is_forecast_final = True
        self.announced: set[str] = set()
        self.pages: dict[int, Report] = {}  # by the id of the job that writes one
        handlers = workflow.logger_manager.get_log_handlers()
        self.display = next((handler for handler in handlers if isinstance(handler, Display)), None)

    def watch(self) -> None:
        logger.addFilter(self)
        advice = recovery.lock_advice(self.plan)
        if advice and not {"--unlock", "--nolock"} & {*sys.argv}:
            atexit.register(print, advice, file=sys.stderr)  # below Snakemake's own message

    def filter(self, record: Any) -> bool:
        event = getattr(record, "event", None)
        if event == LogEvent.WORKFLOW_STARTED:
            self._tidy()
        elif event == LogEvent.RUN_INFO and TRAINING_RULE in record.stats:
            if not self.forecast:  # a dry run lists its jobs twice
                self._forecast()
                self._note_devices()
        elif self.forecast and str(record.msg).startswith("This was a dry-run"):
            self._end_dry_run()
        elif event == LogEvent.JOB_INFO and not self.is_dry_run:
            self._before_job(record)
        elif event == LogEvent.JOB_FINISHED and record.job_id in self.pages:
            self._announce(self.pages[record.job_id])
        elif record.levelno >= logging.ERROR and any(sign in str(record.msg) for sign in SIGNS_OF_CTRL_C):
            self._note_interruption()  # a job can end by it before the main thread has woken to the signal
        return True

    def start(self, logs: list[str]) -> None:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, self._interrupt)
        if self.forecast:
            self._check(self.forecast)
        self._drop_idle_rate_limit()
        if self.display and not self.display.shows_details and logs and os.name == "posix":
            # The display reads the jobs' logs. Other libraries' bars and an interrupted job's traceback stay out of it.
            os.environ["PULAB_STDERR"] = logs[-1]
            shell.prefix('set -euo pipefail; exec 2>>"$PULAB_STDERR"; ')
        for report in self.reports:
            if report.record == PAPER and self._is_up_to_date(report):
                self._announce(report)

    def succeed(self) -> None:
        for report in reversed(self.reports):
            if not report.page.exists() or report.page.stat().st_mtime < self.started:
                continue
            if not report.record:
                _say("\n" + report.page.with_name("summary.txt").read_text(encoding="utf-8"))
                _say(report.whereabouts)
            elif report.record != PAPER:
                _say(report.whereabouts)
        # It was said at the start, and has scrolled away since.
        for report in self.reports:
            if report.folder in self.announced and self.forecast:
                _say(f"The paper's are in {report.folder}/.")

    def fail(self) -> None:
        if self.is_interrupted:
            kept = f"Finished runs are kept in {STORE}/, and data and features in {self.plan.study.cache_dir}/"
            _say(f"Interrupted. {kept}; the same command goes on from there.", logging.WARNING)
            return
        for message in errors_since(self.started, self.plan.logs):
            _say(message, logging.ERROR)
        if len(self.plan.study.own_datasets) > 1:
            others = "All else has finished." if self._keeps_going else "To finish the rest, add --keep-going."
            _say(f"{others} The target 'partial' then reports on that:\n  {self._partial_command}", logging.WARNING)

    @property
    def _keeps_going(self) -> bool:
        return bool(self.workflow.execution_settings.keep_going)

    @property
    def _partial_command(self) -> str:
        settings = self.workflow.config_settings
        keys = ["--config", *settings.config_args] if settings.config_args else []
        return shlex.join(["pulab", "run", *map(os.path.relpath, settings.configfiles), "partial", *keys])

    def _check(self, forecast: "Forecast") -> None:
        from pulab.pipeline.checks import check

        try:
            warning = check(forecast, self.devices.fault, self._keeps_going)
        except InputError as error:
            sys.exit(str(error))
        if warning:
            _say(warning, logging.WARNING)

    def _note_devices(self) -> None:
        if self.devices.note:
            _say(self.devices.note, logging.WARNING)

    def _end_dry_run(self) -> None:
        if self.requests:
            _say(self.requests)
        self._note_devices()
        _say(self.outlook)

    def _drop_idle_rate_limit(self) -> None:
        """Under a rate limit, each finished job makes Snakemake schedule once more a second for the rest of the study.

        That took a fifth of a core after 90 jobs. A job takes over a second, so only a wide cluster reaches the rate.
        """
        limit = self.workflow.scheduling_settings.max_jobs_per_timespan
        is_narrow = self.workflow.local_exec or self.workflow.resource_settings.nodes <= DEFAULT_JOBS_A_SECOND
        if is_narrow and limit and limit.max_jobs >= DEFAULT_JOBS_A_SECOND * limit.timespan:
            self.workflow.scheduler.job_rate_limiter = None

    def _tidy(self) -> None:
        if recovery.is_locked(self.plan):
            return  # the files may be a running study's
        for output, damaged in recovery.damaged_outputs(self.plan):
            if self.is_dry_run:
                _say(f"{damaged} is damaged or gone, and a real run would make it again.", logging.WARNING)
            else:
                output.unlink(missing_ok=True)
                _say(f"{damaged} is damaged or gone, and will be made again if it is needed.", logging.WARNING)

    def _forecast(self) -> None:
        from pulab.pipeline.forecast import Forecast  # only a study that trains pays for these imports
        from pulab.pipeline.progress import Progress
        from pulab.pipeline.requests import requests_text

        forecast = Forecast(self.plan)
        self.forecast = forecast
        self.is_forecast_final = forecast.is_final
        # A dry run has an executor of its own, but keeps the number of a cluster's jobs.
        settings = self.workflow.resource_settings
        is_local = self.workflow.local_exec and not (self.is_dry_run and settings.nodes)
        cores = (settings.cores or 1) if is_local else None
        self.outlook = " ".join(forecast.sentences(cores))
        _say(self.outlook)
        if self.is_dry_run and settings.nodes:
            self.requests = requests_text(self.workflow.dag.needrun_jobs(), forecast)
        if self.display:
            self.display.progress = Progress(forecast, workers=cores or settings.nodes)

    def _before_job(self, record: Any) -> None:
        for report in self.reports:
            if report.record == PAPER and report.page.as_posix() in record.output:
                self.pages[record.jobid] = report
        if record.rule_name == TRAINING_RULE and not self.is_forecast_final:
            is_waiting = (job.rule.name in ("embed", "tabulate") for job in self.workflow.dag.needrun_jobs())
            if not any(is_waiting):
                self._forecast()
                self.is_forecast_final = True

    def _is_up_to_date(self, report: Report) -> bool:
        dag = self.workflow.dag
        return any(report.page.as_posix() in job.output and not dag.needrun(job) for job in dag.jobs)

    def _announce(self, report: Report) -> None:
        self.announced.add(report.folder)
        _say(report.whereabouts)

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        self._note_interruption()
        signal.default_int_handler(number, frame)

    def _note_interruption(self) -> None:
        self.is_interrupted = True
        if self.display:
            self.display.is_interrupted = True


def _say(text: str, level: int = logging.INFO) -> None:
    """Through Snakemake's log, so that it keeps its place among the other messages."""
    logger.log(level, text, extra={"for_user": True})
