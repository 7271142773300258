"""What every job of the workflow shares: its log, which the display reads, and how it fails."""

import atexit
import gc
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from pulab._support.files import is_disk_full
from pulab.errors import InputError, first_line

ERROR = "Error: "
FOR_USER = "! "
INTERRUPTED = 130  # the shell's status for Ctrl-C


class LogFormat(logging.Formatter):
    """Marks the lines that the user should see: pulab's warnings, and the hub client's when it waits."""

    def format(self, record: logging.LogRecord) -> str:
        is_for_user = record.levelno == logging.WARNING and record.name.startswith(("pulab", "huggingface_hub"))
        return f"{self.formatTime(record)} {FOR_USER if is_for_user else ''}{super().format(record)}"


@contextmanager
def job(log_file: str, subject: str = "") -> Iterator[logging.Logger]:
    """Log to `log_file`. A fault in the user's input ends the job with one line and no traceback."""
    file = logging.FileHandler(log_file, "w", encoding="utf-8")
    file.setFormatter(LogFormat())
    logging.basicConfig(handlers=[file])
    logging.raiseExceptions = False  # a log on a full disk
    logging.captureWarnings(True)
    log = logging.getLogger("pulab")
    log.setLevel(logging.INFO)
    terminal = logging.StreamHandler()
    terminal.addFilter(lambda record: record.levelno == logging.WARNING)
    log.addHandler(terminal)
    atexit.register(gc.freeze)  # or Python would spend half a second on torch's objects as it exits
    try:
        yield log
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        if isinstance(error, InputError):
            cause = str(error)
        elif is_disk_full(error):
            cause = f"cannot write ({first_line(error)}); free some space and run again, as finished work is kept"
        else:
            log.exception("Failed")
            raise
        message = f"{ERROR}{subject}: {cause}" if subject else f"{ERROR}{cause}"
        log.error("Failed\n%s", message)
        sys.exit(message)


class JobLog(NamedTuple):
    """What a job has logged so far."""

    notes: list[str]
    errors: list[str]
    traceback: str
    trained: int  # runs
    reused: int
    encoded: float  # the share of the rows

    @classmethod
    def read(cls, file: Path, since: float) -> Self:
        """A log from before `since` is an earlier invocation's, and counts as empty."""
        try:
            text = file.read_text("utf-8", "replace") if file.stat().st_mtime >= since else ""
        except OSError:
            text = ""

        def lines(pattern: str) -> list[str]:
            return re.findall(rf"^\S+ \S+ {pattern}.*\n", text, re.MULTILINE)

        encoded = [int(done) / int(rows) for done, rows in re.findall(r" Encoded (\d+) of (\d+) rows\n", text)]
        _, start, traceback = text.partition("Traceback (most recent call last):")
        return cls(
            notes=lines(f"{FOR_USER}(.*)"),
            errors=re.findall(f"^{ERROR}.*", text, re.MULTILINE),
            traceback=(start + traceback).strip(),
            trained=len(lines("Trained ")),
            reused=len(lines("Reused ")),
            encoded=max(encoded, default=0),
        )


def errors_since(start: float, logs: Path) -> list[str]:
    """The messages of the jobs that failed, to be shown again at the end."""
    errors = (error for file in sorted(logs.rglob("*.log")) for error in JobLog.read(file, start).errors)
    return list(dict.fromkeys(errors))
