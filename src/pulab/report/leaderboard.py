"""Methods and settings side by side, in population accuracy: means over datasets, ranks, and paired differences."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from pulab._support.text_tables import Table, number
from pulab.core.learner import split_id
from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report.names import at_frequency, dataset_count, dataset_title, family_title, frequency
from pulab.report.paired import CAVEAT, interval
from pulab.report.tables import stand_in_note, with_setting
from pulab.study.results import Results

BASELINE = "nnPU"
LINE = ["setting", "scenario", "family"]
MEASURES = ["right", "wrong", "delta", "gain"]


def _forms_of(results: Results) -> pd.DataFrame:
    """The runs, each with its method's title and whether it assumes the right scenario. A bound counts as right."""
    runs = results.runs[results.runs["test_set"] == "population"]
    names, assumed = zip(*map(split_id, runs["method"]), strict=True)
    titles = {name: family_title(results, name) for name in set(names)}
    runs = runs.assign(family=[titles[name] for name in names], assumed=assumed, accuracy=100 * runs["accuracy"])
    runs["form"] = np.where(runs["assumed"].isna() | (runs["assumed"] == runs["scenario"]), "right", "wrong")
    runs["is_bound"] = runs["assumed"].isna()
    return runs


def accuracies(results: Results) -> pd.DataFrame:
    """In percent, with the right and the wrong scenario assumed."""
    runs = _forms_of(results)
    keys = [*LINE, "is_bound", "c", "dataset", "seed"]
    wide = runs.set_index([*keys, "form"])["accuracy"].unstack("form").reindex(columns=["right", "wrong"])
    return runs[keys].drop_duplicates().merge(wide.reset_index())


def overview(results: Results) -> pd.DataFrame:
    """A row for each setting, scenario, method and c, with each measure's mean over datasets and its interval.

    `gain` is the right form's accuracy less its own at the first setting.
    """
    scores = accuracies(results)
    first = scores[scores["setting"] == results.settings[0]].rename(columns={"right": "first"})
    scores = scores.merge(first.drop(columns=["setting", "wrong"]), how="left")
    scores = scores.assign(delta=scores["right"] - scores["wrong"], gain=scores["right"] - scores["first"])
    return _by_seed(scores, [*LINE, "c"], MEASURES)


def ranking(results: Results) -> pd.DataFrame:
    """A row for each setting, scenario and method. Ranks are taken in each (dataset, c).

    A method with a diverged run in such a cell ranks last in it, however well its other seeds did.
    """
    scores = accuracies(results)
    cells = (
        scores.groupby([*LINE, "is_bound", "dataset", "c"], sort=False)[["right", "wrong"]]
        .agg(lambda values: values.mean(skipna=False))
        .reset_index()
    )
    was_run = _forms_of(results).groupby(LINE)["form"].agg(set).reindex(pd.MultiIndex.from_frame(cells[LINE]))
    for form in ("right", "wrong"):
        ranked = cells[np.array([form in forms for forms in was_run]) & ~cells["is_bound"]]
        peers = ranked.groupby(["setting", "scenario", "dataset", "c"])[form]
        cells[f"{form}_rank"] = peers.rank(ascending=False, na_option="bottom")
    ranks = cells.groupby(LINE, sort=False)[["right_rank", "wrong_rank"]].mean().reset_index()
    means = _by_seed(scores.assign(delta=scores["right"] - scores["wrong"]), LINE, ["right", "wrong", "delta"])
    groups = ranks.merge(means).groupby(["setting", "scenario"], sort=False)
    return pd.concat(group.sort_values("right_rank", kind="stable") for _, group in groups)


def against_baseline(results: Results) -> pd.DataFrame:
    """A row for each setting, scenario, other method and dataset: its right form less nnPU's."""
    scores = accuracies(results)
    is_baseline = scores["family"] == BASELINE
    baseline = scores[is_baseline].drop(columns=["family", "is_bound", "wrong"]).rename(columns={"right": "baseline"})
    scores = scores[~is_baseline].merge(baseline)
    return _by_seed(scores.assign(gain=scores["right"] - scores["baseline"]), [*LINE, "dataset"], ["gain"])


def tables(results: Results) -> Iterator[tuple[str, Table]]:
    notes = f"In brackets, 95% intervals. {CAVEAT}{stand_in_note(results)}"
    if (results.runs["status"] == "diverged").any():
        notes += " Where a run diverged, its method ranks last and has no mean."
    means = f"Population accuracy in percent, averaged over {dataset_count(results)}"
    forms = "Right and wrong say which scenario the method assumes, and Δ is their difference."
    ranks = ranking(results)
    if ranks["family"].nunique() > 1:
        rows = [
            [
                *(row.setting, row.scenario, row.family, number(row.right_rank), number(row.right)),
                *(number(row.wrong_rank), number(row.wrong), number(row.wrong_rank - row.right_rank)),
                _spelled(row, "delta"),
            ]
            for row in ranks.itertuples()
        ]
        header = ["Data", "Method", "Rank", "Right", "Rank if wrong", "Wrong", "Change of rank", "Δ"]
        caption = f"{means} and over c, with the mean rank; bounds are not ranked. {forms} {notes}"
        yield "leaderboard", with_setting(caption, header, rows, stubs=2)

    gains = against_baseline(results).dropna(subset="gain")
    if len(gains):
        rows = []
        for line, part in gains.groupby(LINE, sort=False):
            by_dataset = {row.dataset: _spelled(row, "gain") for row in part.itertuples()}
            rows.append([*line, *(by_dataset.get(name, "") for name in results.datasets)])
        header = ["Data", "Method", *(dataset_title(results, name) for name in results.datasets)]
        caption = f"Points of population accuracy above {BASELINE}, both with the right scenario, averaged over c."
        yield "against_nnpu", with_setting(f"{caption} {notes}", header, rows, stubs=2)

    differences = {"delta": "Δ"}
    if len(results.settings) > 1:
        differences["gain"] = "Right, less the first setting's"
    rows = [
        [
            *(row.setting, row.scenario, row.family, frequency(row.c), number(row.right), number(row.wrong)),
            *(_spelled(row, measure) for measure in differences),
        ]
        for row in overview(results).itertuples()
    ]
    header = ["Data", "Method", "c", "Right", "Wrong", *differences.values()]
    yield "overview", with_setting(f"{means}. {forms} {notes}", header, rows, stubs=3)


def write_leaderboard(results: Results, folder: Path) -> None:
    for name, table in tables(results):
        table.write(folder / name)


def findings(results: Results) -> Iterator[str]:
    ranks = ranking(results).dropna(subset=["right_rank", "wrong_rank"])
    lines = overview(results)
    first = results.settings[0]
    for scenario, part in ranks[ranks["setting"] == first].groupby("scenario", sort=False):
        if len(part) > 1:
            right, wrong = (part.loc[part[column].idxmin()] for column in ("right_rank", "wrong_rank"))
            yield (
                f"On {SCENARIO_NAMES[scenario]} data{first and f' at {first}'}, {right['family']} has the best mean "
                f"rank ({right['right_rank']:.1f} among {len(part)}). If all assume the wrong scenario, "
                f"the best is {wrong['family']} ({wrong['wrong_rank']:.1f})."
            )
    for scenario, part in lines[lines["c"] == lines["c"].max()].dropna(subset="delta").groupby("scenario", sort=False):
        if len(part) > 1:
            ends = (part.loc[place] for place in (part["delta"].idxmin(), part["delta"].idxmax()))
            low, high = (f"{e['delta']:+z.1f} ({', '.join(filter(None, e[['family', 'setting']]))})" for e in ends)
            yield (
                f"On {SCENARIO_NAMES[scenario]} data at {at_frequency(lines['c'].max())}, "
                f"the mean Δ over datasets runs from {low} to {high}."
            )


def _by_seed(scores: pd.DataFrame, keys: list[str], measures: list[str]) -> pd.DataFrame:
    """Seeds are the independent units. A mean with a diverged run in it is missing, since the others' would flatter."""
    seeds = (
        scores.groupby([*keys, "seed"], sort=False)[measures]
        .agg(lambda values: values.mean(skipna=False))
        .groupby(keys, sort=False)
    )
    parts = []
    for name in measures:
        part = interval(seeds[name])
        part.loc[part["seeds"] < seeds.size()] = np.nan
        parts.append(part.add_prefix(f"{name}_").rename(columns={f"{name}_mean": name}))
    return pd.concat(parts, axis=1).reset_index()


def _spelled(row: tuple[object, ...], measure: str) -> str:
    mean, lower, upper = (number(getattr(row, measure + end), 1) for end in ("", "_lower", "_upper"))
    return f"{mean} ({lower} to {upper})" if lower else mean
