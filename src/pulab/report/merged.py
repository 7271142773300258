"""Merge several folders of results into a new one, with its tables, figures and page."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from pulab._support.outputs import Output, check_outputs
from pulab.errors import InputError
from pulab.report.outputs import write_outputs
from pulab.study.storage.merging import read_merged
from pulab.study.storage.results import Results


def check_new(out: Path) -> None:
    check_outputs([Output("out", out, "folder")], [])
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} exists already; name a new folder", key="out")


def merge(folders: Sequence[Path], out: Path) -> Results:
    check_new(out)
    results = read_merged(folders)
    results.write(out)
    for folder in folders:
        if (folder / "saved").is_dir():
            shutil.copytree(folder / "saved", out / "saved", dirs_exist_ok=True)
    write_outputs(results, out)
    return results
