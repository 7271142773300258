"""A text file in any common encoding, as UTF-8.

No detecting library is used: charset-normalizer takes some valid UTF-8 for Windows-1252, and garbles it silently.
"""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from pulab._support.limits import check_memory
from pulab.errors import InputError, Key

# UTF-32's marks begin with UTF-16's, so they come first.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
BLOCK = 2**23
HEAD = 1000
DOS_END = "\x1a"


def read_utf8(path: Path, given: str | None) -> tuple[bytes, str]:
    """The file's content, and the encoding that it had."""
    check_memory(path.stat().st_size, path)
    encoding = encoding_of(path, given)
    blocks: list[bytes] = []
    for text in _decoded(path, encoding, whole_lines=False):
        blocks.append(text.encode())
        check_memory(sum(map(len, blocks)), path)
    return b"".join(blocks), encoding


def read_lines(path: Path, given: str | None) -> Iterator[str]:
    """What `read_utf8` gives, a line at a time."""
    return _decoded(path, encoding_of(path, given), whole_lines=True)


def read_text(path: Path, given: str | None) -> str:
    """A file that is one text, as an editor shows it. It is UTF-8, unless `given` names another encoding."""
    return "".join(_decoded(path, given or "utf-8", whole_lines=True)).strip()


def assumptions(path: Path, given: str | None) -> tuple[str, ...]:
    """A warning, if the encoding had to be assumed. Most single-byte encodings can be read as any other."""
    if given or encoding_of(path, given) != "cp1252":
        return ()
    words = (re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", line) for line in read_lines(path, "cp1252"))
    example = next((word[0] for word in words if word), "")
    problem = f"{path} is not UTF-8, and was read as Windows-1252, which gives {example!r}"
    return (f"{problem}. If that is garbled, name its encoding, such as cp1251",)


def _decoded(path: Path, encoding: str, whole_lines: bool) -> Iterator[str]:
    try:
        # Arrow unpacks .gz.
        with io.TextIOWrapper(pa.input_stream(str(path)), encoding, newline=None if whole_lines else "") as file:
            for number, text in enumerate(file if whole_lines else iter(lambda: file.read(BLOCK), "")):
                if "\0" in text:
                    raise InputError(f"{path} holds zero bytes, so it is damaged or not text; export it again")
                yield (text if number else text.lstrip("\ufeff")).removesuffix(DOS_END)
    except UnicodeError:
        with io.TextIOWrapper(pa.input_stream(str(path)), encoding, "replace") as file:
            line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), 1)
        advice = "save the file as UTF-8, or name its ", Key("encoding")
        raise InputError(f"{path}, line {line}: not {encoding} text; ", *advice) from None


def encoding_of(path: Path, given: str | None) -> str:
    """A byte order mark counts for more than the encoding that is given."""
    with pa.input_stream(str(path)) as stream:
        head = stream.read(HEAD)
    marked = next((name for mark, name in MARKS.items() if head.startswith(mark)), given)
    if marked:
        return marked
    for high_bytes, encoding in ((head[1::2], "utf-16-le"), (head[::2], "utf-16-be")):
        if high_bytes.count(0) > len(head) / 4:
            return encoding
    return "utf-8" if _is_mostly_utf8(path) else "cp1252"


def _is_mostly_utf8(path: Path) -> bool:
    """Such a file is UTF-8, or damaged UTF-8: reading it as Windows-1252 would garble the rest."""
    with pa.input_stream(str(path)) as stream:
        for block in iter(lambda: stream.read(BLOCK), b""):
            if not block.isascii():
                text = (block + stream.read(BLOCK)).decode("utf-8", "surrogateescape")
                invalid = len(text) - len(re.sub("[\udc80-\udcff]+", "", text))
                return len(text) - len(text.encode("ascii", "ignore")) - invalid >= invalid
    return True
