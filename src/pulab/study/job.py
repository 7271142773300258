"""What every job of the workflow shares: its log, and how it fails."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pulab.errors import InputError

ERROR = "Error: "


@contextmanager
def job(log_file: str, subject: str = "") -> Iterator[logging.Logger]:
    """Log to `log_file`. A fault in the user's input ends the job with one line and no traceback."""
    logging.basicConfig(filename=log_file, filemode="w", encoding="utf-8", format="%(asctime)s %(message)s")
    logging.captureWarnings(True)
    log = logging.getLogger("pulab")
    log.setLevel(logging.INFO)
    try:
        yield log
    except InputError as error:
        message = f"{ERROR}{subject}: {error}" if subject else f"{ERROR}{error}"
        log.error("Failed\n%s", message)
        sys.exit(message)
    except Exception:
        log.exception("Failed")
        raise


def errors_since(start: float, logs: Path) -> list[str]:
    """The messages of the jobs that failed, to be shown again below Snakemake's own output."""
    recent = (file for file in sorted(logs.rglob("*.log")) if file.stat().st_mtime >= start)
    lines = (line for file in recent for line in file.read_text(encoding="utf-8").splitlines())
    return list(dict.fromkeys(line for line in lines if line.startswith(ERROR)))
