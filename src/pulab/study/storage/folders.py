"""Where a study writes, below the folder that it runs in."""

from pathlib import Path

from pulab._support.caching import is_whole
from pulab._support.files import read_json
from pulab._support.resources import RECORDS
from pulab._support.runtime import Runtime
from pulab.study.config.study import Study

RESULTS = Path("results")
STORE = RESULTS / "_runs"
CHECKPOINTS = Path(".snakemake", "checkpoints")  # they are pickles, so not among the results that people share
RESULT_FILES = ["runs.csv", "curves.csv", "origins.csv", "study.json"]  # trials.csv is there only if it has a row
CSV = ".csv"
COMPACT = ".parquet"  # the same tables in a sixth of the space, for the records that pulab ships


def table_suffix(folder: Path) -> str:
    """Return the suffix of the tables that a folder of results holds or, as a new record, is to hold."""
    if (folder / "runs.csv").exists():
        return CSV
    holds_compact = (folder / "runs.parquet").exists() and (folder / "study.json").exists()
    return COMPACT if holds_compact or folder.resolve().parent == RECORDS else CSV


def stored_files(folder: Path) -> list[Path]:
    """Return the paths of `RESULT_FILES`, as this folder holds them."""
    return [folder / name.replace(CSV, table_suffix(folder)) for name in RESULT_FILES]


def results_folder(study: Study) -> Path:
    return RESULTS / study.name


def work_folder(study: Study) -> Path:
    """Return the folder for intermediate files, which are cheap to make again."""
    return results_folder(study) / "work"


def collected_file(study: Study) -> Path:
    """Return the file that tells the workflow that the results are complete and come from its own jobs."""
    return work_folder(study) / "collected.json"


def runtime_file(study: Study) -> Path:
    return work_folder(study) / f"runtime_{study.device}_{study.precision}.json"


def stored_runtime(study: Study) -> Runtime | None:
    """The one that the study began in."""
    file = runtime_file(study)
    return Runtime(**read_json(file)) if is_whole(file) else None
