"""The paper's tables: the datasets (Table 1), and a metric by c and method with its Δ (Tables 2 and 3)."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pulab._support.text_tables import Table, number
from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report import incomplete, paired
from pulab.report.names import (
    METRIC_NAMES,
    TEST_SET_NAMES,
    dataset_title,
    families,
    frequency,
    method_title,
    metrics_of,
    seed_count,
)
from pulab.report.notes import data_note, notes
from pulab.report.paired import p_value
from pulab.report.printing import write_table
from pulab.report.remembering import remembered
from pulab.report.seeds import cube, moments
from pulab.study.paper import in_papers_order
from pulab.study.storage.results import Results
from pulab.study.storage.row import RUN


def tables(results: Results) -> dict[str, Callable[[], Table]]:
    """How to make each, by its file's name."""
    found: dict[str, Callable[[], Table]] = {"table1": partial(dataset_table, results)}
    for view in views(results):
        name = "_".join(view)
        found[name] = partial(metric_table, results, *view)
        if _summary(results, *view[1:]).has_spread:
            found[f"spread/{name}"] = partial(metric_table, results, *view, True)
        if len(paired.differences(results)):
            found[f"paired/{name}"] = partial(delta_table, results, *view)
    return found


def write_tables(results: Results, folder: Path) -> None:
    for name, make in tables(results).items():
        write_table(results, make(), folder / name)


def views(results: Results) -> Iterator[tuple[str, str, str]]:
    return product(metrics_of(results), results.runs["scenario"].unique(), TEST_SET_NAMES)


def dataset_table(results: Results) -> Table:
    datasets = {name: results.datasets[name] for name in in_papers_order(results.datasets)}
    rows = [
        [dataset_title(results, name), d["kind"].capitalize(), str(d["rows"]), str(d["features"]), number(d["prior"])]
        for name, d in datasets.items()
    ]
    caption = f"The datasets' training splits.{data_note(results)}"
    return Table(caption, ["Dataset", "Data type", "Samples", "Features", "π"], rows, stubs=2)


class Line(NamedTuple):
    """A row of Table 2 or 3."""

    setting: str
    c: float
    label: str
    methods: list[str]  # one, or for Δ the wrong variant and the right one


class Summary(NamedTuple):
    """Statistics over the seeds, by line and dataset."""

    lines: list[Line]
    datasets: list[str]
    means: dict[str, np.ndarray]  # by metric, in percent
    deviations: dict[str, np.ndarray]
    has_failed: np.ndarray
    was_run: np.ndarray
    seeds: str  # how many, in words
    has_spread: bool


@remembered
def metric_table(results: Results, metric: str, scenario: str, test_set: str, with_spread: bool = False) -> Table:
    summary = _summary(results, scenario, test_set)
    means = summary.means[metric]
    cells = [list(map(number, row)) for row in means.tolist()]
    if with_spread:
        cells = [list(map(_beside, *both)) for both in zip(cells, summary.deviations[metric].tolist(), strict=True)]
    for row, column in np.argwhere(summary.has_failed):
        cells[row][column] = cells[row][column] + incomplete.MARK if cells[row][column] else "failed"
    for row, column in np.argwhere(~summary.was_run) if results.missing else ():
        line = summary.lines[row]
        place = {"dataset": summary.datasets[column], "scenario": scenario, "c": line.c, "setting": line.setting}
        cells[row][column] = "missing" if place in results.missing else ""
    rows = [[line.setting, frequency(line.c), line.label, *own] for line, own in zip(summary.lines, cells, strict=True)]

    caption = (
        f"{METRIC_NAMES[metric]} in percent on {SCENARIO_NAMES[scenario]} data, {TEST_SET_NAMES[test_set]}, "
        f"mean{' ± standard deviation' * with_spread} of {summary.seeds}."
    )
    if any(len(line.methods) == 2 for line in summary.lines):
        caption += " Δ is the method that assumes this scenario minus the one that assumes the other."
    if np.isnan(means[summary.was_run & ~summary.has_failed]).any():
        caption += " A cell is empty where its runs have no value of this metric."
    if summary.has_failed.any():
        caption += f" {incomplete.MARK} Some runs failed and are left out; 'failed' means that all did."
    titles = (dataset_title(results, name) if name in results.datasets else name for name in summary.datasets)
    return with_setting(caption + notes(results), ["c", "Method", *titles], rows, stubs=2)


def _beside(mean: str, deviation: float) -> str:
    return mean if math.isnan(deviation) else f"{mean} ± {deviation:.1f}"


@remembered
def _summary(results: Results, scenario: str, test_set: str) -> Summary:
    metrics = list(metrics_of(results))
    is_chosen = (results.runs["scenario"] == scenario) & (results.runs["test_set"] == test_set)
    runs = results.runs[[*RUN, "status", *metrics]][is_chosen]
    missing = [cell for cell in results.missing if cell["scenario"] == scenario]
    present = set(runs["dataset"].unique())
    datasets = [name for name in results.datasets if name in present]
    datasets = in_papers_order([*datasets, *(cell["dataset"] for cell in missing)])
    lines = list(_lines(results, runs, scenario, missing))

    names = list(dict.fromkeys((line.setting, line.c, method) for line in lines for method in line.methods))
    rows = pd.MultiIndex.from_tuples(names).get_indexer(pd.MultiIndex.from_frame(runs[["setting", "c", "method"]]))
    values = np.column_stack([runs["status"] != "ok", 100 * runs[metrics]])
    by_seed = cube(rows, len(names), runs, datasets, values)
    first, last = (by_seed[[names.index((*line[:2], line.methods[end])) for line in lines]] for end in (0, -1))
    is_delta = np.array([len(line.methods) == 2 for line in lines])[:, None, None, None]
    # A seed that failed in either variant is left out of both.
    _, means, deviations = moments(np.where(is_delta, last - first, last)[..., 1:])
    return Summary(
        lines=lines,
        datasets=datasets,
        means=dict(zip(metrics, np.moveaxis(means, -1, 0), strict=True)),
        deviations=dict(zip(metrics, np.moveaxis(deviations, -1, 0), strict=True)),
        has_failed=((first[..., 0] == 1) | (last[..., 0] == 1)).any(axis=2),
        was_run=~np.isnan(first[..., 0]).all(axis=2),
        seeds=seed_count(runs),
        has_spread=runs["seed"].nunique() > 1,
    )


def _lines(results: Results, runs: pd.DataFrame, scenario: str, missing: list[dict[str, Any]]) -> Iterator[Line]:
    methods = families(results, runs["method"].unique())
    was_run = set(runs[["setting", "c", "method"]].drop_duplicates().itertuples(index=False, name=None))
    finished = {name[:2] for name in was_run}
    cells = finished | {(cell["setting"], cell["c"]) for cell in missing}
    settings = dict.fromkeys([*results.settings, *(cell["setting"] for cell in missing)])
    for setting, c, (family, variants) in product(settings, sorted({c for _, c in cells}), methods.items()):
        if (setting, c) not in cells:
            continue
        # As in the paper: the variant that assumes the wrong scenario, then the right one, then Δ.
        ids = [variants[assumed] for assumed in sorted(variants, key=lambda assumed: assumed == scenario)]
        ids = [i for i in ids if (setting, c, i) in was_run or (setting, c) not in finished]
        yield from (Line(setting, c, method_title(results, i), [i]) for i in ids)
        if len(ids) == 2:
            yield Line(setting, c, "Δ" if len(methods) == 1 else f"Δ {family}", ids)


@remembered
def delta_table(results: Results, metric: str, scenario: str, test_set: str) -> Table:
    titles = {name: dataset_title(results, name) for name in results.datasets}
    rows = [
        [setting, titles[name], frequency(c), family, *map(number, ends), p_value(p), p_value(p_holm)]
        for setting, name, c, family, *ends, p, p_holm in _deltas_by_view(results).get((metric, scenario, test_set), ())
    ]
    caption = (
        f"Δ in points of {METRIC_NAMES[metric]} on {SCENARIO_NAMES[scenario]} data, {TEST_SET_NAMES[test_set]}: 95% "
        "interval and t-test, paired by seed. Holm's correction covers every Δ of this metric and test set. "
        f"{paired.CAVEAT}{notes(results)}"
    )
    header = ["Dataset", "c", "Method", "Δ", "From", "To", "p", "p (Holm)"]
    return with_setting(caption, header, rows, stubs=3)


@remembered
def _deltas_by_view(results: Results) -> dict[Any, list[list[Any]]]:
    orders = {"setting": results.settings, "dataset": in_papers_order(results.datasets)}
    deltas = paired.differences(results)
    deltas = deltas.sort_values(list(orders), key=lambda names: pd.Index(orders[names.name]).get_indexer(names))
    columns = ["setting", "dataset", "c", "family", "delta", "lower", "upper", "p", "p_holm"]
    groups = deltas.groupby(["metric", "scenario", "test_set"])
    return {view: part[columns].to_numpy(object).tolist() for view, part in groups}


def with_setting(caption: str, header: list[str], rows: list[list[str]], stubs: int) -> Table:
    """Make a table from rows that start with their setting, which becomes a column if the study has a sweep."""
    if any(row[0] for row in rows):
        return Table(caption, ["Setting", *header], rows, stubs + 1, grouped=True)
    return Table(caption, header, [row[1:] for row in rows], stubs, grouped=True)
