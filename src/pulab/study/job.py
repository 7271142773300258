"""What every job of the workflow shares: its log, and how it fails."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pulab.errors import InputError, first_line
from pulab.files import is_disk_full

ERROR = "Error: "


@contextmanager
def job(log_file: str, subject: str = "") -> Iterator[logging.Logger]:
    """Log to `log_file`. A fault in the user's input ends the job with one line and no traceback."""
    logging.basicConfig(filename=log_file, filemode="w", encoding="utf-8", format="%(asctime)s %(message)s")
    logging.raiseExceptions = False  # a log on a full disk
    logging.captureWarnings(True)
    log = logging.getLogger("pulab")
    log.setLevel(logging.INFO)
    try:
        yield log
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


def errors_since(start: float, logs: Path) -> list[str]:
    """The messages of the jobs that failed, to be shown again below Snakemake's own output."""
    recent = (file for file in sorted(logs.rglob("*.log")) if file.stat().st_mtime >= start)
    lines = (line for file in recent for line in file.read_text("utf-8", "replace").splitlines())
    return list(dict.fromkeys(line for line in lines if line.startswith(ERROR)))
