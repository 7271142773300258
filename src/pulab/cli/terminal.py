"""Progress and warnings go to standard error, so that a command's answer can be piped. Settings are flags here."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pulab.errors import Key, Message, Spelling

# Their notes say how a file was read and what is being fitted.
NARRATORS = ("pulab.tables", "pulab.classifier")


class AsFlags(Spelling):
    def name(self, name: str) -> str:
        return "--encoder" if name.startswith("encoders") else f"--{name.replace('_', '-')}"

    def mention(self, name: str) -> str:
        return self.name(name)

    def advice(self, key: Key) -> str:
        if key.name == "types":
            return f"set --category {key.value!r}"
        return "set --encoder FOLDER" if key.name == "encoders" else super().advice(key)

    def assignment(self, name: str, value: object) -> str:
        return f"{self.name(name)} {value}"


class Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        text = record.msg.spell(AsFlags()) if isinstance(record.msg, Message) else record.getMessage()
        if record.levelno >= logging.WARNING:
            warn(text)
        elif record.name.startswith(NARRATORS):
            print(text, file=sys.stderr, flush=True)


@contextmanager
def printing_the_log() -> Iterator[None]:
    log = logging.getLogger("pulab")
    printer = Printer()
    log.addHandler(printer)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(printer)
        log.setLevel(logging.NOTSET)


def warn(text: str) -> None:
    print(f"Warning: {text.removesuffix('.')}.", file=sys.stderr, flush=True)
