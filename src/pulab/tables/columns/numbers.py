"""Numbers as people write them: either decimal mark, grouped digits, a currency or a percent sign."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pulab.tables.readers.options import DecimalMark

SPACES = r" '’\x{a0}\x{202f}\x{2009}"
# ISO 4217's most used codes. Any three capitals would also take codes such as "SKU 1043" for amounts.
CURRENCIES = """
    AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR ISK JPY KES KRW KWD KZT LKR MAD
    MXN MYR NGN NOK NZD PEN PHP PKR PLN QAR RMB RON RSD RUB SAR SEK SGD THB TRY TWD UAH USD VND XAF XOF ZAR
"""
UNIT = rf"{'|'.join(CURRENCIES.split())}|[A-Z]{{0,2}}\$|zł|Kč|kr\.?|[\p{{Sc}}%]"
MARKS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}


def parse(texts: pa.ChunkedArray, decimal: DecimalMark) -> np.ndarray:
    """NaN where a text is not a number under this decimal mark."""
    mark, other = MARKS[decimal]
    if not contains(texts, other):
        plain = texts if mark == "." else pc.replace_substring(texts, mark, ".")
        try:
            plain[:100].cast(pa.float64())  # failing on a whole column is slow
            return plain.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            pass

    texts, scale = _without_unit(texts)
    for written, meant in (("^[−–]", "-"), (r"^\((.*)\)$", r"-\1"), (r"^(.*\d)-$", r"-\1")):
        texts = pc.replace_substring_regex(texts, written, meant)
    group = f"[{other}{SPACES}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})"  # the last as in India
    pattern = rf"^[+-]?(({whole}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?|inf|infinity)$"
    valid = pc.if_else(pc.match_substring_regex(texts, pattern, ignore_case=True), texts, None)
    digits = pc.replace_substring(pc.replace_substring_regex(valid, group, ""), mark, ".")
    return digits.cast(pa.float64()).to_numpy() / scale


def contains(texts: pa.ChunkedArray, mark: str) -> bool:
    return any(pc.any(pc.match_substring(part, mark)).as_py() for part in (texts[:100], texts))


def _without_unit(texts: pa.ChunkedArray) -> tuple[pa.ChunkedArray, int]:
    """Take off the sign or code that the values share. Another one stays, and makes its value no number."""
    units = pc.struct_field(pc.extract_regex(texts, f"(?P<unit>{UNIT})"), "unit").drop_null()
    if not len(units):
        return texts, 1
    unit = units[0].as_py()
    bare = pc.replace_substring_regex(texts, rf"[{SPACES}]*{re.escape(unit)}[{SPACES}]*", "", max_replacements=1)
    if unit != "%":
        return pc.replace_substring_regex(bare, "^[-–]$", "0"), 1  # accountants write "$ -" for nothing
    # Beside 5%, a bare 5 could mean 5% or 500%.
    return pc.if_else(pc.or_(pc.match_substring(texts, "%"), pc.equal(texts, "0")), bare, None), 100
