"""Dates as people write them, in days since 1970."""

from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pulab.tables.readers.options import DateOrder

SHAPE = (
    r"^(\d{1,4}[-/. ]+(\d{1,2}|\pL{3,9})[-/., ]+\d{2,4}|\d{4}[-/.]\d\d?[-/.]\d|\pL{3,9}\.? \d\d?,? \d{4})([ T,].*)?$"
)
# Every separator becomes a space first.
UNMISTAKABLE = ["%Y %m %d", "%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y"]
BY_ORDER: dict[DateOrder, list[str]] = {
    "dmy": ["%d %m %Y", "%d %m %y"],
    "mdy": ["%m %d %Y", "%m %d %y"],
    "ymd": ["%y %m %d"],
}
TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
MICROSECONDS_A_DAY = 86_400e6


def orders_for(texts: pa.ChunkedArray) -> list[DateOrder]:
    """Those who write 01.02.2024 all put the day first."""
    is_dotted = pc.all(pc.match_substring_regex(texts, r"^\d\d?\.")).as_py()
    return ["dmy"] if is_dotted else list(BY_ORDER)


def parse(texts: pa.ChunkedArray, order: DateOrder) -> np.ndarray:
    """NaN where a text is not a date in this order."""
    distinct = texts.unique().drop_null()
    distinct = distinct.filter(pc.match_substring_regex(distinct, SHAPE))
    if not len(distinct):
        return np.full(len(texts), np.nan)
    import pandas as pd  # slow to import, and most columns are not dates

    def days(candidates: pa.Array, form: str) -> np.ndarray:
        moments = pd.to_datetime(candidates.to_pandas(), format=form, errors="coerce", utc=True)
        return to_days(pa.chunked_array([pa.array(moments)]))

    values = days(pc.if_else(pc.match_substring_regex(distinct, r"^\d{4}"), distinct, None), "ISO8601")
    spaced = pc.replace_substring_regex(distinct, "[-/., ]+", " ")
    for time, date in product(TIMES, BY_ORDER[order] + UNMISTAKABLE):
        is_left = np.isnan(values)
        if is_left.any():
            values[is_left] = days(spaced.filter(is_left), date + time)
    return pa.array(values).take(pc.index_in(texts, distinct)).to_numpy(zero_copy_only=False)


def to_days(moments: pa.ChunkedArray) -> np.ndarray:
    microseconds = moments.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    return microseconds.cast(pa.float64(), safe=False).to_numpy() / MICROSECONDS_A_DAY
