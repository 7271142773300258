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
from pulab.pipeline.plan import RESULTS, Plan


class Obstacle(NamedTuple):
    text: str
    datasets: list[str]  # that it stops


def obstacles(plan: Plan, forecast: Forecast, device_fault: str) -> list[Obstacle]:
    """`device_fault` counts only if there is something left to compute."""
    everything = plan.study.own_datasets
    faults = [f"device: {device_fault}"] if device_fault and forecast.stored < forecast.runs else []
    faults += _disk_faults(plan, forecast)
    return [*(Obstacle(fault, everything) for fault in faults), *_download_obstacles(plan)]


def stops_everything(found: list[Obstacle], plan: Plan) -> bool:
    return {name for obstacle in found for name in obstacle.datasets} >= set(plan.study.own_datasets)


def _disk_faults(plan: Plan, forecast: Forecast) -> Iterator[str]:
    """Downloads come on top, and their size is not known."""
    features = sum(work.disk for work in forecast.work.values() if not work.runs)
    runs = sum(work.disk for work in forecast.work.values() if work.runs)
    needs = [
        (plan.study.cache_dir, features, "set cache_dir to another disk"),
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
    """All sources are asked at once, so that a slow one costs its time-out only once."""
    with ThreadPoolExecutor(32) as pool:
        return list(filter(None, pool.map(lambda check: _obstacle(*check), _download_checks(plan))))


def _download_checks(plan: Plan) -> Iterator[tuple[str, Callable[[], None], list[str]]]:
    study = plan.study
    for name in study.own_datasets:
        if not is_whole(plan.dataset_folders[name] / "summary.json"):
            yield f"dataset {name}", partial(check_source, name, study.entry(name)), [name]
    for kind, job in plan.jobs["model"].items():
        if not Path(job.output).exists():
            users = [name for name in study.own_datasets if study.catalog[name].kind == kind]
            yield f"the {kind} encoder", partial(check_model, job.settings["model"], kind), users


def _obstacle(subject: str, check: Callable[[], None], datasets: list[str]) -> Obstacle | None:
    try:
        check()
    except InputError as error:
        return Obstacle(f"{subject}: {error}", datasets)
    return None
