"""Random tables, written by other libraries in each format and dialect, are read back to their values."""

import csv
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulab.tables.columns import tabular
from pulab.tables.readers import Reading
from pulab.tables.readers.chunks import read_chunks, read_whole
from pulab.tables.readers.raw import tidy
from pulab.tables.writing import write_chunks

quickly = settings(max_examples=40, derandomize=True, deadline=None, database=None)
# A first row that shows the decimal mark and the order of dates, as real files mostly do somewhere.
FIRST = (0.25, date(2024, 2, 13), "word", True)
ROW = st.tuples(
    st.none() | st.integers(-(10**9), 10**9).map(lambda thousandths: thousandths / 1000),
    st.none() | st.dates(date(1900, 3, 1), date(2200, 1, 1)),
    st.text("ab é€,;\t|\"'\n=-1", max_size=8).map(lambda text: f"w{text}w"),
    st.none() | st.booleans(),
)
TABLE = st.lists(ROW, max_size=12).map(lambda rows: pd.DataFrame([FIRST, *rows], columns=["x", "on", "name", "is"]))
DIALECT = st.fixed_dictionaries(
    {
        "sep": st.sampled_from(",;\t|"),
        "decimal": st.sampled_from(".,"),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "lineterminator": st.sampled_from(["\n", "\r\n"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "na_rep": st.sampled_from(["", "NA", "#N/A"]),
        "date_format": st.sampled_from(
            ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%d %b %Y", "%Y-%m-%d %H:%M UTC"]
        ),
        "header": st.booleans(),
    }
)
WRITERS = {
    "t.xlsx": lambda table, file: table.to_excel(file, index=False, startrow=2),
    "t.parquet": lambda table, file: table.to_parquet(file),
    "t.jsonl": lambda table, file: table.to_json(file, orient="records", lines=True, date_format="iso"),
    "t.json": lambda table, file: table.to_json(file, orient="records", date_format="iso", indent=1),
}


def check(file, table, options):
    whole = read_whole(file, ["name"], options)
    chunks = [chunk.cells for chunk in read_chunks(file, ["name"], options)]
    assert pa.concat_tables(chunks).to_pylist() == whole.cells.to_pylist()
    number, day, name, flag = tabular.read_columns(whole, whole.names, options)
    np.testing.assert_allclose(number.values, table["x"], rtol=1e-12)
    np.testing.assert_array_equal(day.values, (table["on"] - pd.Timestamp(0)).dt.days)
    assert [name.levels[int(code)] for code in name.values] == list(map(tidy, table["name"]))
    np.testing.assert_array_equal(flag.values, table["is"].astype(float))
    return whole


@quickly
@given(TABLE, DIALECT, st.sampled_from(["t.csv", "t.csv.gz"]), st.sampled_from([".csv", ".tsv", ".jsonl", ".parquet"]))
def test_delimited_text_and_what_pulab_writes_of_it(tmp_path_factory, table, dialect, name, suffix):
    file = tmp_path_factory.mktemp("text") / name
    table["on"] = pd.to_datetime(table["on"])
    table.to_csv(file, index=False, **dialect)
    read = check(file, table, Reading(header=dialect["header"], encoding=dialect["encoding"]))
    write_chunks([read.cells], again := file.with_name(f"again{suffix}"), read.dialect)
    check(again, table, Reading())


@pytest.mark.parametrize("name", WRITERS)
@quickly
@given(TABLE)
def test_typed_formats(tmp_path_factory, name, table):
    file = tmp_path_factory.mktemp("typed") / name
    table["on"] = pd.to_datetime(table["on"])
    WRITERS[name](table, file)
    check(file, table, Reading())
