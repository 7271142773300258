"""A paper's main table: methods by datasets."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pulab._support.text_tables import Table, number
from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report import incomplete
from pulab.report.names import METRIC_NAMES, at_frequency, dataset_title, family_title, seed_count
from pulab.report.notes import notes
from pulab.report.paired import LEVEL, holm_by_column, overlaps, t_test
from pulab.report.ranking.scores import INCOMPLETE, INCOMPLETE_NOTE, mean_ranks, on_common_samples, right_variants
from pulab.report.ranking.systems import DEVELOPED, developed_on
from pulab.report.remembering import remembered
from pulab.report.seeds import cube, moments
from pulab.study.storage.results import Results

ARROWS = {1: " ↑", -1: " ↓", 0: ""}


class MethodRow(NamedTuple):
    """A method's row."""

    method: str
    cells: list[str]  # by dataset
    best: list[int]  # the datasets on which it is
    mean: str
    rank: str
    is_apart: bool


@dataclass(frozen=True)
class Rivals:
    """Methods that are compared with each other. Its arrays are by method and dataset, and then by seed."""

    runs: pd.DataFrame  # one for each method, dataset and seed
    datasets: list[str]
    overlap: np.ndarray  # by dataset

    @cached_property
    def methods(self) -> list[str]:
        return list(self.runs["family"].unique())

    @cached_property
    def is_apart(self) -> np.ndarray:
        return self.runs.drop_duplicates("family")["is_apart"].to_numpy()

    @cached_property
    def is_complete(self) -> np.ndarray:
        return np.isin(self.methods, self._common["family"].unique())

    @cached_property
    def has_failed(self) -> np.ndarray:
        return (self._array(self.runs["status"] != "ok") == 1).any(axis=2)

    def scores(self, metric: str) -> np.ndarray:
        return self._array(100 * self.runs[metric])

    def means(self, metric: str) -> np.ndarray:
        """Missing where a run failed, since the others' mean would flatter."""
        return self._strict_means(self.scores(metric), self._was_run)

    def ranks(self, metric: str) -> np.ndarray:
        """The mean rank of each method that has one, on their common samples."""
        means = self._strict_means(self.scores(metric), self._is_common)
        ranked = pd.DataFrame(means[:, self._is_common.any(axis=(0, 2))])[self.is_complete & ~self.is_apart]
        return mean_ranks(ranked).reindex(range(len(self.methods))).to_numpy()

    def against(self, metric: str, reference: str) -> tuple[np.ndarray, np.ndarray]:
        """Return each mean difference from the reference, and the p-value of its t-test, paired by seed."""
        scores = self.scores(metric)
        theirs = scores[self.methods.index(reference)] if reference in self.methods else np.nan
        counts, means, deviations = moments(scores - theirs)
        return means, t_test(means, deviations, counts, self.overlap)[1]

    def signs(self, metric: str, reference: str) -> np.ndarray:
        """Return the signs of the significant differences from the reference, with Holm's correction by dataset."""
        means, p = self.against(metric, reference)
        is_tested = self._was_run.any(axis=2) & (np.array(self.methods) != reference)[:, None]
        for column, rows in enumerate(is_tested.T):
            p[rows, column] = holm_by_column(p[rows, column, None])[:, 0]
        return np.where(p < LEVEL, np.sign(means), 0)

    @cached_property
    def _common(self) -> pd.DataFrame:
        runs = on_common_samples(self.runs)
        return runs[~runs["family"].str.endswith(INCOMPLETE)]

    @cached_property
    def _was_run(self) -> np.ndarray:
        return self._array(np.ones(len(self.runs))) == 1

    @cached_property
    def _is_common(self) -> np.ndarray:
        return self._was_run & self._was_run[self.is_complete].all(axis=0)

    def _array(self, values: pd.Series | np.ndarray) -> np.ndarray:
        rows = pd.factorize(self.runs["family"])[0]
        return cube(rows, len(self.methods), self.runs, self.datasets, np.asarray(values, float))

    @staticmethod
    def _strict_means(scores: np.ndarray, is_counted: np.ndarray) -> np.ndarray:
        counts, means, _ = moments(np.where(is_counted, scores, np.nan))
        return np.where(counts == is_counted.sum(axis=2), means.round(9), np.nan)


def group_of(results: Results, runs: pd.DataFrame, datasets: list[str]) -> Rivals:
    return Rivals(runs, datasets, overlaps(results)[datasets].to_numpy())


def datasets_of(results: Results, runs: pd.DataFrame) -> list[str]:
    present = set(runs["dataset"].unique())
    return [name for name in results.datasets if name in present]


@remembered
def main_tables(results: Results, metric: str) -> list[tuple[str, Table]]:
    """Make a table for each scenario and c. Each setting of a sweep is a group of rows, compared among themselves."""
    found = []
    reference = family_title(results, results.reference)
    for (scenario, c), (groups, remarks) in _groups(results).items():
        named = [
            ([setting] * bool(setting), line)
            for setting, group in groups.items()
            for line in lines(results, group, metric, reference)
        ]
        stubs = len(named[0][0]) + 1
        titles = [dataset_title(results, name) for name in next(iter(groups.values())).datasets]
        subject = f"{METRIC_NAMES[metric]} in percent on {SCENARIO_NAMES[scenario]} data at {at_frequency(c)}"
        table = Table(
            f"{subject}: {remarks}",
            header=[*["Setting", "Method"][-stubs:], *titles, "Mean rank"],
            rows=[[*setting, line.method, *line.cells, line.rank] for setting, line in named],
            stubs=stubs,
            grouped=stubs > 1,
            bold=[(row, stubs + column) for row, (_, line) in enumerate(named) for column in line.best],
            breaks=[row for row in range(1, len(named)) if named[row][1].is_apart > named[row - 1][1].is_apart],
        )
        found.append((f"{metric}_{scenario}_{c:g}", _with_means(table, [line.mean for _, line in named])))
    return found


def _with_means(table: Table, means: list[str]) -> Table:
    """Add a column of means to the printed table only, since the CSV file keeps its columns."""
    header, *rows = (
        [*row[:-1], mean, row[-1]] for row, mean in zip([table.header, *table.rows], ["Mean", *means], strict=True)
    )
    return replace(table, printed=replace(table, header=header, rows=rows))


@remembered
def _groups(results: Results) -> dict[tuple[str, float], tuple[dict[str, Rivals], str]]:
    """Return, by scenario and c, a group for each setting and what the caption says of them."""
    found = {}
    for place, runs in right_variants(results).groupby(["scenario", "c"], sort=False):
        datasets = datasets_of(results, runs)
        groups = {name: group_of(results, part, datasets) for name, part in runs.groupby("setting", sort=False)}
        incomplete = "" if all(group.is_complete.all() for group in groups.values()) else INCOMPLETE_NOTE
        found[place] = groups, _remarks(results, runs) + incomplete + notes(results)
    return found


def lines(results: Results, group: Rivals, metric: str, reference: str) -> list[MethodRow]:
    """Return the methods' rows in the order of mean rank. Systems, oracles and the naive baseline come last."""
    means = group.means(metric)
    _, _, deviations = moments(group.scores(metric))
    signs = group.signs(metric, reference)
    ranks = group.ranks(metric)
    ranked = np.where(group.is_apart[:, None], np.nan, means)
    is_best = ranked == np.fmax.reduce(ranked, axis=0)

    def line(row: int) -> MethodRow:
        method = group.methods[row]
        in_view = developed_on(results).get(method, ())
        facts = (array[row].tolist() for array in (means, deviations, signs, group.has_failed))
        cells = map(_cell, *facts, (name in in_view for name in group.datasets))
        best = np.flatnonzero(is_best[row]).tolist()
        mean = number(means[row].mean().round(7), 1)
        return MethodRow(method, list(cells), best, mean, number(ranks[row], 1), group.is_apart[row])

    return [line(row) for row in np.lexsort((ranks, group.is_apart))]


def _cell(mean: float, deviation: float, sign: int, has_failed: bool, was_in_view: bool) -> str:
    centre, spread = number(mean, 1), number(deviation, 1)
    if not centre:
        return incomplete.MARK * has_failed
    return centre + (spread and f" ± {spread}") + DEVELOPED * was_in_view + ARROWS[sign]


def _remarks(results: Results, runs: pd.DataFrame) -> str:
    has_spread = runs["seed"].nunique() > 1
    cells = f"mean ± standard deviation of {seed_count(runs)}" if has_spread else seed_count(runs)
    caption = f"{cells}, each method in the variant for this scenario. The best is in bold."
    if has_spread:
        caption += arrows_note(family_title(results, results.reference))
    if runs["is_apart"].any():
        unranked = "Systems, oracles" if runs["is_system"].any() else "Oracles"
        caption += f" {unranked} and the naive baseline are neither ranked nor bold."
    if developed_on(results):
        caption += f" {DEVELOPED} It was developed with this dataset in view."
    if (runs["status"] != "ok").any():
        caption += f" {incomplete.MARK} A run failed, so the method has no mean and ranks last there."
    return caption


def arrows_note(reference: str) -> str:
    return (
        f" ↑ and ↓ mark a difference from {reference} at the {LEVEL:.0%} level, by a t-test that is paired by seed, "
        "with Holm's correction within each dataset, and Nadeau and Bengio's where the seeds cut the split."
    )
