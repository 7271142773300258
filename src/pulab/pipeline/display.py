"""Snakemake's logger plug-in `pulab`: one progress bar on a terminal, and a line for each finished job in a log.

It goes by the kind of each of Snakemake's events, and never by a message's text. All of them still go to its log file.
"""

import logging
import sys
import textwrap
import threading
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.settings import LogHandlerSettingsBase
from tqdm import tqdm

if TYPE_CHECKING:
    from pulab.pipeline.progress import Progress

SIGNAL_DELAY = 0.5  # seconds: Ctrl-C can end a job before this process has woken to it
LONGEST_REASON = 500  # characters: for a changed setting, Snakemake quotes the whole config twice
TICK = 1  # seconds between two counts of the store


@dataclass
class Settings(LogHandlerSettingsBase):
    details: bool = field(default=False, metadata={"help": "Show Snakemake's own output, not pulab's progress."})


class Display(LogHandlerBase):
    lock: Any  # every handler's, which `emit` runs under
    writes_to_stream = True
    writes_to_file = False
    has_filter = False
    has_formatter = False
    needs_rulegraph = False

    def __post_init__(self) -> None:
        common: Any = self.common_settings
        asks_for_details = getattr(self.settings, "details", False) or common.printshellcmds or common.debug_dag
        # With --quiet it is Snakemake's output that the user has asked for less of.
        self.shows_details = bool(asks_for_details or common.verbose or common.dryrun or common.quiet)
        self.stream = sys.stdout if common.stdout else sys.stderr
        self.progress: Progress | None = None  # the workflow sets it
        self.interrupted = threading.Event()  # the workflow sets it
        self._running: dict[int, Any] = {}  # by id, the record of each job's start
        self._jobs = 0  # in all, once they start
        self._finished = 0
        self._bar: tqdm | None = None
        self._has_ended = threading.Event()

    def emit(self, record: Any) -> None:
        event = getattr(record, "event", None)
        try:
            if event == LogEvent.JOB_INFO and self.common_settings.dryrun:
                record.reason = textwrap.shorten(record.reason, LONGEST_REASON)
            if getattr(record, "for_user", False):
                self._write(record.getMessage(), sys.stdout if record.levelno == logging.INFO else self.stream)
            elif self.shows_details or (event is None and not self._jobs):
                self._write(self.format(record))
            elif not self.interrupted.is_set():
                self._follow(record, event)
        except Exception:  # it would end the thread that shows all later messages
            self.handleError(record)

    def close(self) -> None:
        self._has_ended.set()
        with self.lock:
            self._remove_bar()
        super().close()

    def _follow(self, record: Any, event: LogEvent | None) -> None:
        if event == LogEvent.RUN_INFO:
            self._jobs = record.stats["total"]
            if self.stream.isatty():
                threading.Thread(target=self._tick, daemon=True).start()
        elif event == LogEvent.JOB_INFO:
            self._begin(record)
        elif event == LogEvent.JOB_FINISHED:
            self._finish(self._running.pop(record.job_id))
        elif event == LogEvent.JOB_ERROR and not self.interrupted.wait(SIGNAL_DELAY):
            job = self._running.pop(record.jobid, record)
            self._write(self.format(record) if self.common_settings.show_failed_logs else _failure(job, record))
        elif record.levelno >= logging.WARNING and not _is_of_a_job(record):
            self._write(self.format(record))

    def _begin(self, job: Any) -> None:
        self._running[job.jobid] = job
        if self.progress and job.rule_name == "train":
            forecast = self.progress.forecast
            was_final = forecast.is_final
            self.progress.begin(job.output[0])
            if forecast.is_final and not was_final:
                self._write(" ".join(forecast.sentences()), sys.stdout)

    def _finish(self, job: Any) -> None:
        self._finished += 1
        if self.progress and job.rule_name == "train":
            self.progress.count(job.output[0], has_finished=True)
        elif self.progress and job.rule_name in ("embed", "tabulate"):
            self.progress.end_encoding(job.output[0])
        if job.output and not self.stream.isatty():
            state = ", ".join(map(str, filter(None, [f"{self._finished} of {self._jobs} jobs", self.progress])))
            self._write(f"{time.strftime('%X')} {job.rule_msg or job.rule_name}: done ({state})")

    def _tick(self) -> None:
        while not self._has_ended.wait(TICK):
            with self.lock:
                training = [job.output[0] for job in self._running.values() if job.rule_name == "train"]
                if self.progress and training and not self.interrupted.is_set():
                    self._draw(self.progress, training)

    def _draw(self, progress: "Progress", training: list[str]) -> None:
        for output in training:
            progress.count(output)
        if self._bar is None:
            self._bar = tqdm(
                file=self.stream, total=progress.forecast.runs, leave=False, bar_format="|{bar:20}| {desc}"
            )
        self._bar.n = progress.runs
        self._bar.set_description_str(str(progress))

    def _write(self, text: str, stream: Any = None) -> None:
        self._remove_bar()  # the next tick draws it again, below
        if text and text != "None":
            print(text, file=stream or self.stream, flush=True)

    def _remove_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


def _is_of_a_job(record: Any) -> bool:
    """Snakemake's account of a failed job, which adds only the exit status to the job's own words."""
    return getattr(record, "event", None) == LogEvent.JOB_ERROR or getattr(record, "exception", "") == "RuleException"


def _failure(job: Any, error: Any) -> str:
    """A cluster says why it ended a job. Any other job has said so itself."""
    cause = f" {error.rule_msg}" if error.rule_msg not in (None, job.rule_msg) else ""
    return f"Failed: {job.rule_msg or job.rule_name}. Its log is {', '.join(job.log)}.{cause}"
