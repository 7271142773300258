"""What a source gives, and what the remote ones say when they cannot."""

from typing import NamedTuple

from pulab.tables.readers import RawTable

REMEDY = "set data_dir and put it at <data_dir>/{}/train.parquet, with test.parquet beside it if it has a test split"


class Fetched(NamedTuple):
    splits: dict[str, RawTable]
    revision: str | None = None  # the hub's commit, or OpenML's version
