"""Bring the scores and models that a study saves from the run store into its own folder, where they can be shared."""

import logging
import shutil
from collections.abc import Iterable
from pathlib import Path

from pulab.errors import listing
from pulab.study.storage.results import Results
from pulab.study.storage.store import RunStore, saved_file

log = logging.getLogger(__name__)


def saved_place(folder: Path, key: str) -> Path:
    return folder / "saved" / key


def copy_saved(results: Results, kinds: Iterable[str], store: RunStore, folder: Path) -> None:
    finished = results.runs[results.runs["status"] == "ok"].drop_duplicates("key")
    for what in kinds:
        lacking = []
        for run in finished.itertuples():
            source = saved_file(store.place(run.key), what)
            target = saved_file(saved_place(folder, run.key), what)
            target.parent.mkdir(exist_ok=True)
            if source.exists():
                shutil.copyfile(source, target)
            else:
                lacking.append(run.method)
        if lacking:
            log.warning(
                f"Warning: no {what} were saved for {listing(dict.fromkeys(lacking))}. A plug-in's own learner could "
                "only be saved with pickle, and files that were deleted come back once results/<study>/work is deleted."
            )
