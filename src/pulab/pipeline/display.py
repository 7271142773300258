"""Snakemake's logger plug-in `pulab`: one progress bar on a terminal, and a line for each finished job in a log.

Snakemake's own account of the jobs goes to its log file all the same.
"""

import logging
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.settings import LogHandlerSettingsBase
from tqdm import tqdm

from pulab.pipeline.job import JobLog

if TYPE_CHECKING:
    from pulab.pipeline.progress import Progress

TICK = 1  # seconds between two looks at the jobs' logs
BAR = "{n_fmt}/{total_fmt} runs |{bar:20}| {desc}"
# Of Snakemake's notices, those that explain a wait or an end.
NOTICES = ("Nothing to be done", "Creating conda", "Downloading and installing", "Trying to restart", "Will exit after")
# What it adds to the error of a job, which is shown in the job's own words.
ECHOES = ("CalledProcessError", "Exiting because a job", "At least one job did not complete")


@dataclass
class Settings(LogHandlerSettingsBase):
    details: bool = field(default=False, metadata={"help": "Show Snakemake's own output, not pulab's progress."})


@dataclass
class Job:
    title: str
    output: str
    log: Path | None
    started: float
    notes_shown: int = 0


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
        self.is_interrupted = False
        self._is_executing = False
        self._running: dict[int, Job] = {}
        self._finished = 0
        self._jobs = 0
        self._recent: deque[str] = deque(maxlen=5)
        self._bar: tqdm | None = None
        self._has_ended = threading.Event()

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._route(record)
        except Exception:  # it would end the thread that shows all later messages
            self.handleError(record)

    def close(self) -> None:
        self._has_ended.set()
        with self.lock:
            self._remove_bar()
        super().close()

    def _route(self, record: Any) -> None:
        event = getattr(record, "event", None)
        if event == LogEvent.WORKFLOW_STARTED and not self.shows_details:
            self._is_executing = True
            threading.Thread(target=self._watch, daemon=True).start()
        elif getattr(record, "for_user", False):
            if record.getMessage() not in self._recent or self.shows_details:
                self._write(record.getMessage(), sys.stdout if record.levelno == logging.INFO else self.stream)
        elif not self._is_executing:
            if self.shows_details or not record.getMessage().startswith("Assuming unrestricted"):
                self._write(self.format(record))
        elif not self.is_interrupted:
            self._follow(record, event)

    def _follow(self, record: Any, event: LogEvent | None) -> None:
        text = record.getMessage()
        if event == LogEvent.RUN_INFO:
            self._jobs = record.stats["total"]
        elif event == LogEvent.JOB_INFO and record.output:
            log = Path(record.log[0]) if record.log else None
            started = record.created - 1  # a file's time can lag behind the clock
            self._running[record.jobid] = Job(record.rule_msg or record.rule_name, record.output[0], log, started)
        elif event == LogEvent.JOB_FINISHED:
            self._finish(self._running.pop(record.job_id, None))
        elif event == LogEvent.JOB_ERROR and record.jobid in self._running:
            self._fail(self._running.pop(record.jobid), record)
        elif text.startswith(NOTICES) or (record.levelno >= logging.WARNING and not any(e in text for e in ECHOES)):
            self._write(self.format(record))

    def _finish(self, job: Job | None) -> None:
        self._finished += 1
        if not job:
            return
        self._read(job, has_finished=True)
        if not self.stream.isatty():
            state = [f"{self._finished} of {self._jobs} jobs"]
            if self.progress:
                state += [f"{self.progress.runs} of {self.progress.forecast.runs} runs", self.progress.time_left]
            self._write(f"{time.strftime('%X')} {job.title}: done ({', '.join(filter(None, state))})")

    def _fail(self, job: Job, record: Any) -> None:
        log = self._read(job, has_finished=False)
        if self.common_settings.show_failed_logs:
            self._write(self.format(record))
        elif log.errors:
            self._write(log.errors[0])
        else:
            # A cluster says why it ended a job. One that did not start says so in Snakemake's log.
            cause = log.traceback or record.rule_msg or "Snakemake's log, in .snakemake/log/, has the cause."
            self._write(f"Failed: {job.title}. Its log is {job.log}.\n{cause}")

    def _read(self, job: Job, has_finished: bool) -> JobLog:
        log = JobLog.read(job.log or Path(), job.started)
        for note in log.notes[job.notes_shown :]:
            if note not in self._recent:
                self._write(note)
        job.notes_shown = len(log.notes)
        if self.progress:
            self.progress.update(job.output, log, has_finished)
        return log

    def _watch(self) -> None:
        while not self._has_ended.wait(TICK):
            with self.lock:
                logs = [self._read(job, has_finished=False) for job in self._running.values()]
                if self.stream.isatty() and logs and not self.is_interrupted and not self._has_ended.is_set():
                    self._draw(next(iter(self._running.values())), logs[0])

    def _draw(self, oldest: Job, log: JobLog) -> None:
        if self._bar is None:
            self._bar = tqdm(file=self.stream, total=1, leave=False, dynamic_ncols=True, bar_format="{desc}")
        doing = f"{oldest.title}, {log.encoded:.0%}" if log.encoded else oldest.title
        if self.progress:
            self._bar.bar_format = BAR
            self._bar.n = self.progress.runs
            self._bar.total = self.progress.forecast.runs
            doing = "; ".join(filter(None, [self.progress.time_left, doing]))
        self._bar.set_description_str(doing)

    def _write(self, text: str, stream: Any = None) -> None:
        self._remove_bar()  # the next tick draws it again, below
        if text and text != "None":
            print(text, file=stream or self.stream, flush=True)
            self._recent.append(text)

    def _remove_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
