"""Try a download again when it breaks off."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from pulab.errors import InputError, first_line
from pulab.files import is_disk_full

log = logging.getLogger(__name__)

PAUSES = (0, 1, 3)  # seconds before each attempt
Result = TypeVar("Result")


def download(attempt: Callable[[bool], Result], subject: str, remedy: str) -> Result:
    """`attempt` is told whether an earlier one failed, in which case it must trust no cached file."""
    causes = []
    for number, pause in enumerate(PAUSES):
        time.sleep(pause)
        try:
            return attempt(number > 0)
        except Exception as error:  # the hub client, HTTP and each file format raise their own kinds
            if is_disk_full(error):
                raise
            log.info("Attempt %d at %s failed: %r", number + 1, subject, error)
            causes.append(first_line(error))
    raise InputError(f"cannot download {subject} ({causes[0]}). To supply it from disk, {remedy}")
