"""What every job of the workflow shares: its log, and how it fails."""

import atexit
import gc
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pulab._support.files import is_disk_full
from pulab.errors import InputError, first_line

ERROR = "Error: "
CLEAR_LINE = "\r\x1b[K"  # of the progress bar


@contextmanager
def job(log_file: str, subject: str = "") -> Iterator[logging.Logger]:
    """Log to `log_file`, and show warnings. A fault in the user's input ends the job with one line and no traceback."""
    logging.basicConfig(filename=log_file, filemode="w", encoding="utf-8", format="%(asctime)s %(message)s")
    logging.raiseExceptions = False  # a log on a full disk
    logging.captureWarnings(True)
    log = logging.getLogger("pulab")
    log.setLevel(logging.INFO)
    start_of_line = CLEAR_LINE if sys.stderr.isatty() else ""
    terminal = logging.StreamHandler()
    terminal.setFormatter(logging.Formatter(start_of_line + "%(message)s"))
    terminal.addFilter(lambda record: record.levelno == logging.WARNING)
    log.addHandler(terminal)
    atexit.register(gc.freeze)  # or Python would spend half a second on torch's objects as it exits
    try:
        yield log
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        if isinstance(error, InputError):
            cause = str(error)
        elif is_disk_full(error):
            cause = f"cannot write ({first_line(error)}); free some space and run again, as finished work is kept"
        else:
            log.exception("Failed\n%s%s: %s", ERROR, type(error).__name__, first_line(error))
            raise
        message = f"{ERROR}{subject}: {cause}" if subject else f"{ERROR}{cause}"
        log.error("Failed\n%s", message)
        sys.exit(start_of_line + message)


def errors_since(start: float, logs: Path) -> list[str]:
    """The messages of the jobs that failed."""
    files = (file for file in sorted(logs.rglob("*.log")) if file.stat().st_mtime >= start)
    lines = (line for file in files for line in file.read_text("utf-8", "replace").splitlines())
    return list(dict.fromkeys(line for line in lines if line.startswith(ERROR)))
