"""The one check of the files that a command will write. It comes before any work, so that none is wasted."""

import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal, NamedTuple

from pulab.errors import InputError, Key
from pulab.tables import readers

Kind = Literal["model", "rows", "csv", "page", "figure"]
SUFFIXES = {
    "rows": (".csv", ".tsv", ".parquet", ".jsonl"),
    "page": (".html", ".htm"),
    "figure": (".png", ".pdf", ".svg"),
}
BINARY = {".parquet": "a Parquet file", ".png": "a PNG image", ".pdf": "a PDF file"}
STARTS = {b"PAR1": ".parquet", b"\x89PNG": ".png", b"%PDF": ".pdf"}
ZIP = b"PK\x03\x04"
FIRST_MEMBER = slice(30, 40)  # its name, in a zip archive


class Output(NamedTuple):
    key: str  # the setting that names it
    path: Path | None
    kind: Kind


def check_outputs(outputs: Iterable[Output], inputs: Iterable[Path | None]) -> None:
    """Refuse what would fail, destroy an input, or replace a file of another kind."""
    given = list(filter(None, inputs))
    taken = [file for place in given for file in readers.sources(place)]
    for key, path, kind in outputs:
        if path:
            for other in taken:
                if _is_same(path, other):
                    raise InputError(Key(key), f" would overwrite {other}; name another file")
            if any(_is_same(path.resolve().parent, place) for place in given) and readers.is_split(path):
                raise InputError(f"{path} would become part of the data; name another file", key=key, value=path)
            _check_writable(path, key)
            _check_kind(path, key, kind)
            taken.append(path)


def _is_same(path: Path, other: Path) -> bool:
    return path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other))


def _check_writable(path: Path, key: str) -> None:
    def refusal(problem: str) -> InputError:
        return InputError(problem, key=key, value=path)

    if path.exists() and not path.is_file():
        raise refusal(f"{path} is a {'folder' if path.is_dir() else 'device or a pipe'}; name a file")
    # The administrator may write anything, but a file without any such permission is still meant to be kept.
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise refusal(f"{path} is read-only; name another file, or make it writable")
    folder = next(folder for folder in path.resolve().parents if folder.exists())
    try:
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise refusal(f"cannot write in {folder} ({error.strerror}); name another place") from None


def _check_kind(path: Path, key: str, kind: Kind) -> None:
    suffix = path.suffix.lower()
    if kind in SUFFIXES and suffix not in SUFFIXES[kind]:
        *others, last = SUFFIXES[kind]
        raise InputError(f"{path} must end in {', '.join(others)} or {last}", key=key, value=path)
    written = {"model": "a model", "csv": "text"}.get(kind) or BINARY.get(suffix, "text")
    if path.exists() and _content(path) not in (written, None):
        raise InputError(Key(key), f" would overwrite {path}, which is not {written}; name another file")
    if kind == "csv" and suffix in {*readers.SUFFIXES, ".gz"} - {*readers.DELIMITED}:
        raise InputError(f"the table is written as CSV text; name a .csv file in place of {path}", key=key, value=path)


def _content(path: Path) -> str | None:
    """By its start alone, so that a truncated file counts as what it was. An empty one is nothing."""
    with path.open("rb") as file:
        head = file.read(1000)
    if not head:
        return None
    if head.startswith(ZIP):
        return "a model" if b"header.npy".startswith(head[FIRST_MEMBER]) else "an archive"
    if head[:4] in STARTS:
        return BINARY[STARTS[head[:4]]]
    is_utf16 = head.startswith((b"\xff\xfe", b"\xfe\xff"))
    return "text" if is_utf16 or b"\0" not in head else "binary"
