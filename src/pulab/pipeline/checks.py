"""Before a study trains: all that could stop it later and can be known in seconds."""

import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pulab._support.caching import is_whole
from pulab.datasets.sources.reachable import check_source
from pulab.encoders.model_files import check_model
from pulab.errors import InputError
from pulab.pipeline.forecast import Forecast, spell_bytes
from pulab.pipeline.plan import Plan
from pulab.study.storage.folders import RESULTS


class Obstacle(NamedTuple):
    text: str
    datasets: list[str]  # that it stops


def check(forecast: Forecast, device_fault: str, keeps_going: bool) -> str:
    """Raise with all obstacles. With `keeps_going` and a dataset that none of them stops, return them as a warning."""
    found = list(_obstacles(forecast, device_fault))
    if not found:
        return ""
    listed = "\n".join(["This would stop the study:", *(f"- {obstacle.text}" for obstacle in found)])
    stopped = {name for obstacle in found for name in obstacle.datasets}
    if stopped >= set(forecast.study.trained_datasets):
        raise InputError(f"{listed}\nNothing was started.")
    if not keeps_going:
        raise InputError(f"{listed}\nNothing was started. To train the other datasets, add --keep-going.")
    return f"{listed}\nGoing on with the other datasets."


def _obstacles(forecast: Forecast, device_fault: str) -> Iterator[Obstacle]:
    everything = forecast.study.trained_datasets
    if device_fault and forecast.stored < forecast.runs:
        yield Obstacle(f"device: {device_fault}", everything)
    for fault in _disk_faults(forecast):
        yield Obstacle(fault, everything)
    yield from _download_obstacles(forecast.plan)


def _disk_faults(forecast: Forecast) -> Iterator[str]:
    """Name the folders that lack room for the features and runs. Downloads come on top, and their size is not known."""
    features = sum(work.disk for work in forecast.work.values() if not work.runs)
    runs = sum(work.disk for work in forecast.work.values() if work.runs)
    needs = [
        (forecast.study.cache_dir, features, "set cache_dir to another disk"),
        (RESULTS, runs, "run the study in another folder"),
    ]
    for folder, size, remedy in needs:
        nearest = next(place for place in (folder.absolute(), *folder.absolute().parents) if place.exists())
        free = shutil.disk_usage(nearest).free
        if size and not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            yield f"disk: {folder} cannot be written; {remedy}"
        elif size > free:
            yield f"disk: {folder} needs about {spell_bytes(size)}, and has {spell_bytes(free)} free; {remedy}"


def _download_obstacles(plan: Plan) -> list[Obstacle]:
    """Find the sources that cannot be downloaded.

    All sources are asked at once, so that a slow one costs its time-out only once.
    """
    with ThreadPoolExecutor(32) as pool:
        return list(filter(None, pool.map(lambda check: _obstacle(*check), _download_checks(plan))))


def _download_checks(plan: Plan) -> Iterator[tuple[str, Callable[[], None], list[str]]]:
    study = plan.study
    for name in study.trained_datasets:
        if not is_whole(plan.dataset_folders[name] / "summary.json"):
            yield f"dataset {name}", partial(check_source, name, study.entry(name)), [name]
    for kind, job in plan.jobs["model"].items():
        if not Path(job.output).exists():
            users = [name for name in study.trained_datasets if study.catalog[name].kind == kind]
            yield f"the {kind} encoder", partial(check_model, job.settings["model"], kind), users


def _obstacle(subject: str, ask: Callable[[], None], datasets: list[str]) -> Obstacle | None:
    try:
        ask()
    except InputError as error:
        return Obstacle(f"{subject}: {error}", datasets)
    return None
