"""Progress and warnings go to standard error, so that a command's answer can be piped. Settings are flags here."""

import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from pulab.errors import DataWarning, FitWarning, Key, Message, Spelling

# Their notes say how a file was read and what is being fitted.
NARRATORS = ("pulab.tables", "pulab.classifier", "pulab.cli")


class AsFlags(Spelling):
    def name(self, name: str) -> str:
        return "--encoder" if name.startswith("encoders") else f"--{name.replace('_', '-')}"

    def mention(self, name: str) -> str:
        return self.name(name)

    def advice(self, key: Key) -> str:
        if key.name == "header":
            return "add --no-header"
        if key.value is True:
            return f"add {self.name(key.name)}"
        if key.name == "types":
            return f"set --category {key.value!r}"
        return "set --encoder FOLDER" if key.name == "encoders" else super().advice(key)

    def assignment(self, name: str, value: object) -> str:
        return f"{self.name(name)} {value}"


class Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        text = _text(record)
        if record.levelno >= logging.WARNING:
            warn(text)
        elif record.name.startswith(NARRATORS):
            tell(text)


@contextmanager
def printing_the_log(with_details: bool = False) -> Iterator[None]:
    log = logging.getLogger("pulab")
    printer = Printer()
    log.addHandler(printer)
    log.setLevel(logging.DEBUG if with_details else logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FitWarning)  # `fit` prints them after its summary
            warnings.simplefilter("always", DataWarning)
            warnings.showwarning = _log_warning
            yield
    finally:
        log.removeHandler(printer)
        log.setLevel(logging.NOTSET)


def _log_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    logging.getLogger("pulab").warning(getattr(message, "finding", None) or str(message))


@contextmanager
def keeping_warnings() -> Iterator[list[str]]:
    """The log's warnings in this block, which are printed as well."""
    kept: list[str] = []
    keeper = logging.Handler(logging.WARNING)
    keeper.emit = lambda record: kept.append(_text(record))  # type: ignore[method-assign]
    logging.getLogger("pulab").addHandler(keeper)
    try:
        yield kept
    finally:
        logging.getLogger("pulab").removeHandler(keeper)


def _text(record: logging.LogRecord) -> str:
    return record.msg.spell(AsFlags()) if isinstance(record.msg, Message) else record.getMessage()


def warn(text: str) -> None:
    tell(f"Warning: {text.removesuffix('.')}.")


def tell(text: str) -> None:
    """Print a message, and ignore a closed pipe.

    The work goes on when nobody reads any longer, as in `pulab fit … 2>&1 | head`.
    """
    try:
        print(text, file=sys.stderr, flush=True)
    except BrokenPipeError:
        silence(sys.stderr)


def silence(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into a normal exit, so that a half-written file is removed."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # nohup ignores one
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    for number in numbers:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
