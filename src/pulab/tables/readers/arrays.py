"""NumPy's .npz: an array for each column, where a matrix is a column of vectors. Nothing is unpickled."""

import re
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa

from pulab._support.limits import check_memory
from pulab.errors import InputError, first_line, listing
from pulab.tables.readers.raw import RawTable

SPLIT = re.compile(r"^(train|test)_|_(train|test)$", re.IGNORECASE)


def read(path: Path) -> dict[str, RawTable]:
    """Names such as X_train and X_test give the splits."""
    arrays = _load(path)
    splits: dict[str, dict[str, np.ndarray]] = {"train": {}}
    has_splits = any(SPLIT.search(name) for name in arrays)
    for name, array in arrays.items():
        match = SPLIT.search(name)
        if match:
            splits.setdefault(match[0].strip("_").lower(), {})[SPLIT.sub("", name)] = array
        elif not has_splits:
            splits["train"][name] = array
    return {split: _table(part, f"{path} ({split})" if has_splits else path) for split, part in splits.items()}


def _load(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile:
        raise InputError(f"{path} is not a readable .npz file; save it with numpy.savez") from None
    check_memory(size, path)
    arrays = {}
    with np.load(path, allow_pickle=False) as stored:
        for name in stored:
            try:
                arrays[name] = np.asarray(stored[name])
            except (ValueError, zipfile.BadZipFile, zlib.error) as error:
                raise InputError(
                    f"{path}: cannot read the array {name!r} ({first_line(error)}); save it as numbers or as str"
                ) from None
    return arrays


def _table(arrays: dict[str, np.ndarray], file: object) -> RawTable:
    arrays = {name: array for name, array in arrays.items() if array.ndim and array.size}
    rows = max((array for array in arrays.values()), key=lambda array: (array.ndim, len(array)), default=())
    columns = {}
    unused = []
    for name, array in arrays.items():
        if len(array) != len(rows):
            # Such as feature_names. A length near the others' is more likely a slip.
            if len(array) > len(rows) / 2 and len(array) not in np.shape(rows)[1:]:
                raise InputError(f"{file}: the array {name!r} has {len(array)} rows, but others have {len(rows)}")
            unused.append(name)
        elif array.dtype.kind not in "biufUSM":
            raise InputError(f"{file}: the array {name!r} holds {array.dtype}; save it as numbers or as str")
        else:
            flat = array.astype(str if array.dtype.kind == "S" else array.dtype.newbyteorder("="), copy=False).ravel()
            width = array.size // len(array)
            columns[name] = pa.array(flat) if width == 1 else pa.FixedSizeListArray.from_arrays(pa.array(flat), width)
    notes = [f"{listing(unused)} left out, for another number of rows"] if unused else []
    return RawTable.of(pa.table(columns), file, *notes)
