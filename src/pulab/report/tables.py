"""The paper's tables: the datasets (Table 1), and a metric by c and method with its Δ (Tables 2 and 3)."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from pulab._support.text_tables import Table, number
from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report import gaps, paired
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
from pulab.study.paper import in_papers_order
from pulab.study.storage.results import Results


def tables(results: Results) -> dict[str, Callable[[], Table]]:
    """How to make each, by its file's name."""
    found: dict[str, Callable[[], Table]] = {"table1": partial(dataset_table, results)}
    deltas = paired.differences(results)
    for view in views(results):
        name = "_".join(view)
        found[name] = partial(metric_table, results, *view)
        if len(deltas):
            found[f"paired/{name}"] = partial(delta_table, results, deltas, *view)
    return found


def write_tables(results: Results, folder: Path) -> None:
    for name, make in tables(results).items():
        make().write(folder / name)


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


def metric_table(results: Results, metric: str, scenario: str, test_set: str) -> Table:
    runs = results.runs[(results.runs["scenario"] == scenario) & (results.runs["test_set"] == test_set)]
    missing = [cell for cell in results.missing if cell["scenario"] == scenario]
    present = [name for name in results.datasets if name in set(runs["dataset"])]
    datasets = in_papers_order([*present, *(cell["dataset"] for cell in missing)])
    groups = runs.assign(failed=runs["status"] != "ok").groupby(["setting", "c", "method", "dataset"])
    means = 100 * groups[metric].mean()
    failed = groups["failed"].any()
    by_seed = {key: 100 * part.set_index("seed")[metric] for key, part in groups} if failed.any() else {}

    def cell(setting: str, c: float, ids: list[str], dataset: str) -> str:
        """One method's mean, or the difference of two."""
        keys = [(setting, c, method, dataset) for method in ids]
        if keys[0] not in means.index:
            place = {"dataset": dataset, "scenario": scenario, "c": c, "setting": setting}
            return "missing" if place in missing else ""
        value = means[keys[-1]]
        if not any(failed[key] for key in keys):
            return number(value - means[keys[0]] if len(keys) == 2 else value)
        if len(keys) == 2:  # a seed that failed in either form is left out of both
            wrong, right = (by_seed[key] for key in keys)
            value = (right - wrong).mean()
        return "failed" if np.isnan(value) else number(value) + gaps.MARK

    methods = families(results, runs["method"].unique())
    rows = []
    cells = {*zip(runs["setting"], runs["c"], strict=True), *((cell["setting"], cell["c"]) for cell in missing)}
    was_run = {key[:3] for key in means.index}
    finished = {key[:2] for key in was_run}
    frequencies = sorted({*runs["c"], *(cell["c"] for cell in missing)})
    settings = dict.fromkeys([*results.settings, *(cell["setting"] for cell in missing)])
    for setting, c, (family, forms) in product(settings, frequencies, methods.items()):
        if (setting, c) not in cells:
            continue
        # As in the paper: the form that assumes the wrong scenario, then the right one, then Δ.
        ids = [forms[assumed] for assumed in sorted(forms, key=lambda assumed: assumed == scenario)]
        ids = [i for i in ids if (setting, c, i) in was_run or (setting, c) not in finished]
        lines = {method_title(results, i): [i] for i in ids}
        if len(ids) == 2:
            lines["Δ" if len(methods) == 1 else f"Δ {family}"] = ids
        for label, chosen in lines.items():
            rows.append([setting, frequency(c), label, *(cell(setting, c, chosen, name) for name in datasets)])

    caption = (
        f"{METRIC_NAMES[metric]} in percent on {SCENARIO_NAMES[scenario]} data, {TEST_SET_NAMES[test_set]}, mean of "
        f"{seed_count(runs)}."
    )
    if any(row[2].startswith("Δ") for row in rows):
        caption += " Δ is the method that assumes this scenario less the one that assumes the other."
    if means[~failed].isna().any():
        caption += " A cell is empty where its runs have no value of this metric."
    if failed.any():
        caption += f" {gaps.MARK} Some runs failed and are left out; 'failed' means that all did."
    header = ["c", "Method", *(dataset_title(results, name) if name in results.datasets else name for name in datasets)]
    return with_setting(caption + notes(results), header, rows, stubs=2)


def delta_table(results: Results, deltas: pd.DataFrame, metric: str, scenario: str, test_set: str) -> Table:
    chosen = deltas[(deltas[["metric", "scenario", "test_set"]] == [metric, scenario, test_set]).all(axis=1)]
    rows = [
        [
            setting,
            dataset_title(results, name),
            frequency(row.c),
            row.family,
            *map(number, (row.delta, row.lower, row.upper)),
            *("" if np.isnan(p) else f"{p:.2g}" for p in (row.p, row.p_holm)),
        ]
        for setting, name in product(results.settings, in_papers_order(results.datasets))
        for row in chosen[(chosen["setting"] == setting) & (chosen["dataset"] == name)].itertuples()
    ]
    caption = (
        f"Δ in points of {METRIC_NAMES[metric]} on {SCENARIO_NAMES[scenario]} data, {TEST_SET_NAMES[test_set]}: 95% "
        "interval and t-test, paired by seed. Holm's correction covers every Δ of this metric and test set. "
        f"{paired.CAVEAT}{notes(results)}"
    )
    header = ["Dataset", "c", "Method", "Δ", "From", "To", "p", "p (Holm)"]
    return with_setting(caption, header, rows, stubs=3)


def with_setting(caption: str, header: list[str], rows: list[list[str]], stubs: int) -> Table:
    """Each row starts with its setting, which becomes a column if the study has a sweep."""
    if any(row[0] for row in rows):
        return Table(caption, ["Setting", *header], rows, stubs + 1, grouped=True)
    return Table(caption, header, [row[1:] for row in rows], stubs, grouped=True)
