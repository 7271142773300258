"""Our means beside the paper's, cell by cell."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from pulab._support.text_tables import Table, number
from pulab.datasets.paper import DATASETS
from pulab.report.names import METRIC_NAMES, dataset_title, marked_departures, method_title
from pulab.report.notes import data_note
from pulab.report.papers.two_scenarios import published
from pulab.report.printing import write_table
from pulab.report.remembering import remembered
from pulab.study.paper import LOSSY, SUBSTITUTE, in_papers_order, is_comparable
from pulab.study.storage.results import Results

PROTOCOL = "paper's protocol"
METRICS = ["accuracy", "f1", "precision", "recall"]
CLEAR_DELTA = 3
PAPERS_CELLS = 360  # 18 datasets × 2 scenarios × 5 values of c × 2 methods
TESTED_ON_TRAINING_ROWS = "oxford_pets"
RULE = (
    "A cell agrees when the means differ by at most max(2 points, 3·√2·SE), where SE is the standard error "
    "of our seeds. Ours are on the resampled test set, as the paper's are."
)


@remembered
def compare(results: Results) -> pd.DataFrame:
    """A row for each metric of each cell that the paper has too, and that was run with its settings.

    `variant` says how ours was run, and `counts` whether it enters the agreement figures.
    """
    datasets = in_papers_order(
        name for name, dataset in results.datasets.items() if is_comparable(dataset["departures"])
    )
    runs = results.runs[results.runs["dataset"].isin(datasets) & (results.runs["setting"] == "")]
    runs = runs.assign(place=runs["dataset"].map(datasets.index), is_cc=runs["scenario"] == "cc")
    runs = runs.sort_values(["place", "is_cc", "c"])
    runs = runs[runs["test_set"] == "resampled"].melt([*published.CELL, "setting"], METRICS, "metric")
    ours = 100 * runs.groupby([*published.CELL, "setting", "metric"], sort=False)["value"].agg(ours="mean", error="sem")
    cells = (
        ours.dropna(subset="ours").reset_index().merge(pd.read_csv(published.FILE).rename(columns={"value": "paper"}))
    )
    cells["difference"] = cells["ours"] - cells["paper"]
    cells["tolerance"] = np.fmax(2, 3 * np.sqrt(2) * cells.pop("error"))
    cells["agrees"] = cells["difference"].abs() <= cells["tolerance"]
    cells["variant"] = [", ".join(results.datasets[name]["departures"]) or PROTOCOL for name in cells["dataset"]]
    cells["counts"] = np.array([not marked_departures(results, name) for name in cells["dataset"]], bool)
    return cells


def agreement(cells: pd.DataFrame) -> dict[str, float]:
    """Sum up cells of one metric."""
    wide = cells.pivot(index=["dataset", "scenario", "c"], columns="method", values=["ours", "paper"])
    variants = (wide[side].reindex(columns=["nnpu_ss", "nnpu_cc"]) for side in ("ours", "paper"))
    ours, paper = (means["nnpu_ss"] - means["nnpu_cc"] for means in variants)
    is_clear = paper.abs().round(2) >= CLEAR_DELTA
    return {
        "cells": len(cells),
        "distance": cells["difference"].abs().mean(),
        "agree": int(cells["agrees"].sum()),
        "clear": int(is_clear.sum()),
        "same_sign": int((is_clear & (ours * paper > 0)).sum()),
    }


def not_run(results: Results) -> list[str]:
    """The paper's datasets that these results lack."""
    return [name for name in DATASETS if name not in results.datasets]


def agreement_table(results: Results, cells: pd.DataFrame, metric: str) -> Table:
    cells = cells[cells["metric"] == metric]
    by_dataset = cells.groupby("dataset", sort=False)
    groups = [(dataset_title(results, name), part) for name, part in by_dataset]
    groups += [("All", part) for _, part in cells[cells["counts"]].groupby("variant")]
    rows = []
    for title, part in groups:
        sums = agreement(part)
        counts = f"{sums['agree']} of {sums['cells']}", f"{sums['same_sign']} of {sums['clear']}"
        rows.append([title, part["variant"].iloc[0], number(sums["distance"]), *counts])
    caption = f"{METRIC_NAMES[metric]} against the paper. {RULE}{_notes(results)}"
    missing = not_run(results)
    if missing:
        caption += f" Not run: {', '.join(missing)}."
    header = ["Dataset", "Run with", "Mean distance", "Cells that agree", f"Same sign where |Δ| ≥ {CLEAR_DELTA}"]
    return Table(caption, header, rows, stubs=2)


def cell_table(results: Results, cells: pd.DataFrame, metric: str) -> Table:
    rows = [
        [
            dataset_title(results, row.dataset),
            row.scenario,
            f"{row.c:g}",
            method_title(results, row.method),
            *map(number, (row.ours, row.paper, row.difference, row.tolerance)),
            "yes" if row.agrees else "NO",
        ]
        for row in cells[cells["metric"] == metric].itertuples()
    ]
    caption = f"{METRIC_NAMES[metric]} in percent, ours beside the paper's. {RULE}{_notes(results)}"
    header = ["Dataset", "Data", "c", "Method", "Ours", "Paper", "Difference", "Tolerance", "Agrees"]
    return Table(caption, header, rows, stubs=4, grouped=True)


@remembered
def tables(results: Results) -> dict[str, Callable[[], Table]]:
    """How to make each, by its file's name."""
    kinds = {"agreement": agreement_table, "cells": cell_table}
    return {
        f"{kind}_{metric}": cache(partial(make, results, compare(results), metric))
        for kind, make in kinds.items()
        for metric in METRICS
    }


def write_comparison(results: Results, folder: Path) -> None:
    for name, make in tables(results).items():
        write_table(results, make(), folder / name)


def _notes(results: Results) -> str:
    note = data_note(results)
    if TESTED_ON_TRAINING_ROWS in results.datasets:
        note += " The paper scores Oxford Pets on its training rows and we on held-out rows, so the two need not agree."
    return note


def agreement_findings(cells: pd.DataFrame) -> list[str]:
    """How many of the paper's cells were run with which encoder, and what holds on each kind."""
    cells = cells[cells["metric"] == "accuracy"]
    if cells.empty:
        return []
    has_substitute = cells["variant"].str.contains(SUBSTITUTE)
    counts = [f"{(~has_substitute).sum()} use its encoder or, as tables, need none"]
    if has_substitute.any():
        counts.append(f"{has_substitute.sum()} use a substitute encoder")
    if len(cells) < PAPERS_CELLS:
        counts.append(f"{PAPERS_CELLS - len(cells)} are not in this study")
    sentences = [f"Of the paper's {PAPERS_CELLS} cells, {'; '.join(counts)}."]
    for variant, part in sorted(cells[~has_substitute].groupby("variant"), key=lambda group: group[0] != PROTOCOL):
        sums = agreement(part)
        how = "Under the paper's protocol" if variant == PROTOCOL else f"With {variant.replace(LOSSY, f'a {LOSSY}')}"
        sentences.append(
            f"{how}, {sums['agree']} of {sums['cells']} accuracy cells agree with the published ones, at a mean "
            f"distance of {sums['distance']:.2f} points.{_signs(sums)}"
        )
    if has_substitute.any():
        sums = agreement(cells[has_substitute])
        sentences.append(
            f"With a substitute encoder, the accuracies lie {sums['distance']:.2f} points from the "
            f"published ones on average. They are left out of the counts of agreeing cells.{_signs(sums)}"
        )
    return sentences


def _signs(sums: dict[str, float]) -> str:
    if not sums["clear"]:
        return ""
    return f" Δ has the paper's sign in {sums['same_sign']} of the {sums['clear']} cases where its |Δ| ≥ {CLEAR_DELTA}."
