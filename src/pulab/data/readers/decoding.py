"""A text file in any common encoding, as UTF-8."""

import codecs
import re
from pathlib import Path

import pyarrow as pa

from pulab.errors import InputError
from pulab.limits import check_memory

# UTF-32's marks begin with UTF-16's, so they come first.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
BLOCK = 2**26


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
    encoding = next((name for mark, name in MARKS.items() if content.startswith(mark)), encoding) or _guess(content)
    if not (encoding == "utf-8" and content.isascii()):
        try:
            content = content.decode(encoding).lstrip("\ufeff").encode()
        except UnicodeDecodeError as error:
            line = content[: error.start].decode(encoding, "replace").count("\n") + 1
            raise InputError(
                f"{path}, line {line}: not {encoding} text; save the file as UTF-8, or name its 'encoding'"
            ) from None
    if b"\0" in content:
        raise InputError(f"{path} holds zero bytes, so it is damaged or not text; export it again")
    return content.removesuffix(b"\x1a"), encoding  # the end mark of DOS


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
