"""A text file in any common encoding, as UTF-8."""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from pulab._support.limits import check_memory
from pulab.errors import InputError

# UTF-32's marks begin with UTF-16's, so they come first.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
BLOCK = 2**26
PROBE = 2**23
# No decoder gives this character. Marking a fault instead of raising it lets the error name its line.
UNDECODED = "\udcff"
codecs.register_error("pulab_mark", lambda error: (UNDECODED, getattr(error, "end", 0)))


def read_utf8(path: Path, encoding: str | None) -> tuple[bytes, str]:
    """The file's content, and the encoding that it had."""
    check_memory(path.stat().st_size, path)
    blocks: list[bytes] = []
    with pa.input_stream(str(path)) as stream:  # unpacks .gz
        while block := stream.read(BLOCK):
            blocks.append(block)
            check_memory(sum(map(len, blocks)), path)
    content = b"".join(blocks)
    del blocks
    encoding = _marked(content) or encoding or _guess(content)
    if not (encoding == "utf-8" and content.isascii()):
        try:
            content = content.decode(encoding).lstrip("\ufeff").encode()
        except UnicodeDecodeError as error:
            line = content[: error.start].decode(encoding, "replace").count("\n") + 1
            raise _not_in(encoding, path, line) from None
    if b"\0" in content:
        raise _not_text(path)
    return content.removesuffix(b"\x1a"), encoding  # the end mark of DOS


def read_lines(path: Path, encoding: str | None) -> Iterator[str]:
    """What `read_utf8` gives, a line at a time."""
    with pa.input_stream(str(path)) as stream:
        block = stream.read(PROBE)
        encoding = _marked(block) or encoding
        while not encoding and block.isascii() and b"\0" not in block and (more := stream.read(PROBE)):
            block = more
    encoding = encoding or _guess(block)
    with io.TextIOWrapper(pa.input_stream(str(path)), encoding, "pulab_mark") as lines:
        for number, line in enumerate(lines, 1):
            if UNDECODED in line:
                raise _not_in(encoding, path, number)
            if "\0" in line:
                raise _not_text(path)
            yield (line.lstrip("\ufeff") if number == 1 else line).removesuffix("\x1a")


def _marked(content: bytes) -> str | None:
    return next((name for mark, name in MARKS.items() if content.startswith(mark)), None)


def _not_in(encoding: str, path: Path, line: int) -> InputError:
    return InputError(f"{path}, line {line}: not {encoding} text; save the file as UTF-8, or name its 'encoding'")


def _not_text(path: Path) -> InputError:
    return InputError(f"{path} holds zero bytes, so it is damaged or not text; export it again")


def _guess(content: bytes) -> str:
    head = content[:1000]
    for zeros, encoding in ((head[1::2], "utf-16-le"), (head[::2], "utf-16-be")):
        if zeros.count(0) > len(head) / 4:
            return encoding
    if content.isascii():
        return "utf-8"
    # A file that is mostly UTF-8 is damaged UTF-8: reading it as Windows-1252 would garble the rest.
    text = content.decode("utf-8", "surrogateescape")
    invalid = len(text) - len(re.sub("[\udc80-\udcff]+", "", text))
    valid = len(text) - len(text.encode("ascii", "ignore")) - invalid
    return "utf-8" if valid >= invalid else "cp1252"
