"""Which failed downloads are tried again and when, and what the user is told of the others."""

import logging
import re
from collections.abc import Callable
from typing import Any, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_fixed

from pulab._support.files import is_disk_full
from pulab.errors import InputError, Key, first_line

log = logging.getLogger(__name__)

ATTEMPTS = 3
PATIENCE = 900  # seconds that a rate limit is waited out; the hub's windows are of 300
SILENT_SECONDS = 30  # after which a server counts as stalled
PROBE_SECONDS = 10
TOO_MANY_REQUESTS = 429
# By name, since the hub's client, `datasets` and scikit-learn each use another HTTP library.
BREAKS = {"Damaged", "ConnectionError", "TimeoutError", "TransportError", "ClientError", "URLError", "IncompleteRead"}
# Xet, the hub's storage, has a client in Rust, whose errors are plain ones with the answer in their text.
XET_STATUS = re.compile(r"HTTP status (?:client|server) error \((\d{3})")
XET_BREAK = re.compile(r"error sending request|error decoding response body")
LOG_IN = (
    "check the name; if it is private or gated, accept its terms on the hub and log in with 'hf auth login', "
    "or set HF_TOKEN"
)
Result = TypeVar("Result")


class Damaged(OSError):
    """A download that ended without an error, and is not whole."""


def download(attempt: Callable[[bool], Result], subject: str, *remedy: str | Key) -> Result:
    """`attempt` is told whether an earlier one broke off, in which case it must trust no cached file."""
    breaks: list[BaseException] = []

    def announce(state: RetryCallState) -> None:
        error = _error_of(state)
        seconds = state.upcoming_sleep
        if _is_rate_limit(error):
            log.warning("The server limits requests for %s. Waiting %d s, as it asks.", subject, seconds)
        else:
            breaks.append(error)
            log.warning("Attempt %d at %s failed (%s). Trying again.", len(breaks), subject, _cause(error))

    def gives_up(state: RetryCallState) -> bool:
        if _is_rate_limit(_error_of(state)):
            return state.idle_for + state.upcoming_sleep > PATIENCE
        return len(breaks) + 1 >= ATTEMPTS

    def try_once() -> Result:
        try:
            return attempt(bool(breaks))
        except Exception as error:
            first = _unmasked(error)
        raise first

    policy = Retrying(
        retry=retry_if_exception(_may_pass), wait=_pause, stop=gives_up, before_sleep=announce, reraise=True
    )
    try:
        return policy(try_once)
    except Exception as error:  # the hub client, HTTP and each file format raise their own kinds
        if is_disk_full(error):
            raise
        raise _failure(error, subject, *remedy) from None


def probe(ask: Callable[[], object], subject: str, *remedy: str | Key) -> None:
    """Raise what `download` would end with. A rate limit is no fault, since a download waits it out."""
    policy = Retrying(retry=retry_if_exception(_may_pass), wait=wait_fixed(1), stop=stop_after_attempt(2), reraise=True)
    try:
        policy(ask)
    except Exception as error:
        if not _is_rate_limit(error):
            raise _failure(error, subject, *remedy) from None


def _failure(error: BaseException, subject: str, *remedy: str | Key) -> InputError:
    return InputError(f"cannot download {subject} ({_cause(error)}). To supply it from disk, ", *remedy)


def causes(error: BaseException) -> list[BaseException]:
    """The error and those that it wraps, outermost first."""
    return [error, *causes(error.__cause__)] if error.__cause__ else [error]


def _unmasked(error: BaseException) -> BaseException:
    """`datasets` answers an outage of the hub with an error about its own cache, and hides the first."""
    hidden: BaseException | None = None if is_disk_full(error) else error
    while hidden and not _may_pass(hidden):
        hidden = hidden.__context__
    return hidden or error


def _error_of(state: RetryCallState) -> BaseException:
    error = state.outcome.exception() if state.outcome else None
    assert error  # tenacity asks only after a failure
    return error


def _kinds(error: BaseException) -> set[str]:
    return {kind.__name__ for cause in causes(error) for kind in type(cause).__mro__}


def _response(error: BaseException) -> tuple[int | None, Any]:
    """The status and the headers of the answer that caused the error, if there was one."""
    for cause in causes(error):
        response = getattr(cause, "response", cause)
        status = getattr(response, "status_code", None) or getattr(response, "status", None)
        if status:
            return status, getattr(response, "headers", None) or {}
        told = XET_STATUS.search(str(cause))
        if told:
            return int(told[1]), {}
    return None, {}


def _is_rate_limit(error: BaseException) -> bool:
    status, _ = _response(error)
    return status == TOO_MANY_REQUESTS


def _may_pass(error: BaseException) -> bool:
    status, _ = _response(error)
    if status:
        return status in (408, TOO_MANY_REQUESTS) or status >= 500
    has_broken = _kinds(error) & BREAKS or XET_BREAK.search(str(error))
    return bool(has_broken) and "OfflineModeIsEnabled" not in _kinds(error)


def _pause(state: RetryCallState) -> int:
    _, headers = _response(_error_of(state))
    told = re.fullmatch(r"(\d+)", headers.get("Retry-After", ""))
    if _is_rate_limit(_error_of(state)):
        told = told or re.search(r"\bt=(\d+)", headers.get("RateLimit", ""))
        return int(told[1]) + 1 if told else min(60, 2**state.attempt_number)
    return min(3, 2 * state.attempt_number - 1)


def _cause(error: BaseException) -> str:
    status, _ = _response(error)
    if "OfflineModeIsEnabled" in _kinds(error):
        return "HF_HUB_OFFLINE is set, and it is not in the cache"
    # `datasets` drops the hub's answer when it finds a dataset gated.
    if (status in (401, 403) and "HfHubHTTPError" in _kinds(error)) or "DatasetNotFoundError" in _kinds(error):
        return f"the hub refuses access: {LOG_IN}"
    if _is_rate_limit(error):
        return "the server goes on limiting requests: try later, or for the hub log in with 'hf auth login'"
    return first_line(causes(error)[-1])
