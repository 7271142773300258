"""Each method's right and wrong variant on the datasets: means, ranks, and differences paired by seed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pulab._support.text_tables import Table, number
from pulab.report.names import at_frequency, dataset_title, family_title, frequency, in_a_sentence, in_words
from pulab.report.notes import baseline_note
from pulab.report.notes import notes as run_notes
from pulab.report.paired import CAVEAT, interval, overlaps, spelled
from pulab.report.ranking.scores import (
    LINE,
    compared_datasets,
    incomplete_note,
    on_common_samples,
    scored_runs,
    strict_means,
)
from pulab.report.remembering import remembered
from pulab.report.tables import with_setting
from pulab.study.storage.results import Results

MEASURES = ["right", "wrong", "delta", "gain"]


def side_by_side(runs: pd.DataFrame) -> pd.DataFrame:
    """The scores with the right and the wrong scenario assumed."""
    keys = [*LINE, "is_apart", "c", "dataset", "seed"]
    wide = runs.set_index([*keys, "variant"])["score"].unstack("variant").reindex(columns=["right", "wrong"])
    return runs[keys].drop_duplicates().merge(wide.reset_index())


@remembered
def _on_common_samples(results: Results) -> pd.DataFrame:
    return side_by_side(on_common_samples(scored_runs(results)))


def _paired_frequencies(results: Results) -> list[float]:
    """Return the label frequencies that have runs of wrong variants, or all if none has."""
    runs = scored_runs(results)
    return sorted(runs["c"][runs["variant"] == "wrong"].unique()) or sorted(runs["c"].unique())


@remembered
def overview(results: Results) -> pd.DataFrame:
    """A row for each setting, scenario, method and c, with each measure's mean over datasets and its interval.

    `gain` is the right variant's score minus its own at the setting's baseline.
    """
    scores = _on_common_samples(results)
    first = scores.drop(columns="wrong").rename(columns={"right": "first", "setting": "baseline"})
    scores = scores.assign(baseline=scores["setting"].map(results.baselines)).merge(first, how="left")
    scores = scores.assign(delta=scores["right"] - scores["wrong"], gain=scores["right"] - scores["first"])
    return _by_seed(results, scores, [*LINE, "c"], MEASURES)


def ranking(results: Results) -> pd.DataFrame:
    """A row for each setting, scenario and method. Ranks are taken in each (dataset, c).

    A method with a failed run in such a cell ranks last in it, however well its other seeds did.
    """
    runs = on_common_samples(scored_runs(results))
    scores = _on_common_samples(results)
    scores = scores[scores["c"].isin(_paired_frequencies(results))]
    cells = strict_means(
        scores.groupby([*LINE, "is_apart", "dataset", "c"], sort=False)[["right", "wrong"]]
    ).reset_index()
    was_run = runs.groupby(LINE)["variant"].agg(set).reindex(pd.MultiIndex.from_frame(cells[LINE]))
    for variant in ("right", "wrong"):
        ranked = cells[np.array([variant in variants for variants in was_run]) & ~cells["is_apart"]]
        peers = ranked.groupby(["setting", "scenario", "dataset", "c"])[variant]
        cells[f"{variant}_rank"] = peers.rank(ascending=False, na_option="bottom")
    ranks = cells.groupby(LINE, sort=False)[["right_rank", "wrong_rank"]].mean().reset_index()
    means = _by_seed(results, scores.assign(delta=scores["right"] - scores["wrong"]), LINE, ["right", "wrong", "delta"])
    groups = ranks.merge(means).groupby(["setting", "scenario"], sort=False)
    return pd.concat(group.sort_values("right_rank", kind="stable") for _, group in groups)


def against_baseline(results: Results) -> pd.DataFrame:
    """A row for each setting, scenario, other method and dataset: its right variant minus the reference's."""
    scores = side_by_side(scored_runs(results))
    is_baseline = scores["family"] == family_title(results, results.reference)
    baseline = scores[is_baseline].drop(columns=["family", "is_apart", "wrong"]).rename(columns={"right": "baseline"})
    scores = scores[~is_baseline].merge(baseline)
    return _by_seed(results, scores.assign(gain=scores["right"] - scores["baseline"]), [*LINE, "dataset"], ["gain"])


def tables(results: Results) -> Iterator[tuple[str, Table]]:
    notes = f"In brackets, 95% intervals. {CAVEAT}{incomplete_note(scored_runs(results))}{run_notes(results)}"
    if (results.runs["status"] != "ok").any():
        notes += " Where a run failed, its method ranks last and has no mean."
    means = f"Population {in_a_sentence(results.metric)} in percent, averaged over {compared_datasets(results)}"
    variants = "Right and wrong say which scenario the method assumes, and Δ is their difference."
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
        frequencies = in_words(map(at_frequency, _paired_frequencies(results)))
        unranked = "Oracles and the naive baseline are not ranked."
        caption = f"{means} at {frequencies}, with the mean rank. {unranked} {variants} {notes}"
        yield "leaderboard", with_setting(caption, header, rows, stubs=2)

    gains = against_baseline(results).dropna(subset="gain")
    if len(gains):
        rows = []
        for line, part in gains.groupby(LINE, sort=False):
            by_dataset = {row.dataset: _spelled(row, "gain") for row in part.itertuples()}
            rows.append([*line, *(by_dataset.get(name, "") for name in results.datasets)])
        header = ["Data", "Method", *(dataset_title(results, name) for name in results.datasets)]
        above = f"{in_a_sentence(results.metric)} above {family_title(results, results.reference)}"
        caption = f"Points of population {above}, both with the right scenario, averaged over c."
        yield f"against_{results.reference}", with_setting(f"{caption} {notes}", header, rows, stubs=2)

    differences = {"delta": "Δ"}
    if len(results.settings) > 1:
        differences["gain"] = "Right, minus the baseline's"
        notes += baseline_note(results)
    rows = [
        [
            *(row.setting, row.scenario, row.family, frequency(row.c), number(row.right), number(row.wrong)),
            *(_spelled(row, measure) for measure in differences),
        ]
        for row in overview(results).itertuples()
    ]
    header = ["Data", "Method", "c", "Right", "Wrong", *differences.values()]
    yield "overview", with_setting(f"{means}. {variants} {notes}", header, rows, stubs=3)


def _by_seed(results: Results, scores: pd.DataFrame, keys: list[str], measures: list[str]) -> pd.DataFrame:
    """Summarise the scores, with a seed as one observation.

    A mean with a failed run in it is missing, since the others' would flatter.
    """
    if scores.groupby("dataset")["seed"].nunique().nunique() > 1:
        scores = _levelled(scores, keys, measures)
    seeds = strict_means(scores.groupby([*keys, "seed"], sort=False)[measures]).groupby(keys, sort=False)
    parts = []
    for name in measures:
        part = interval(seeds[name], overlaps(results))
        part.loc[part["seeds"] < seeds.size()] = np.nan
        parts.append(part.add_prefix(f"{name}_").rename(columns={f"{name}_mean": name}))
    return pd.concat(parts, axis=1).reset_index()


def _levelled(scores: pd.DataFrame, keys: list[str], measures: list[str]) -> pd.DataFrame:
    """Move the scores so that every dataset counts equally in the seeds' mean, even one that has fewer seeds."""
    places = list(dict.fromkeys([*keys, "dataset"]))
    own = scores.groupby(places)[measures].transform("mean")
    deviations = scores.assign(**(scores[measures] - own))
    means = scores.groupby(places)[measures].mean().groupby(keys).mean()
    drifts = deviations.groupby([*keys, "seed"])[measures].mean().groupby(keys).mean()
    levels = (means - drifts).reindex(pd.MultiIndex.from_frame(scores[keys]))
    return deviations.assign(**(deviations[measures] + levels.to_numpy()))


def _spelled(row: tuple[object, ...], measure: str) -> str:
    return spelled(*(getattr(row, measure + end) for end in ("", "_lower", "_upper")))
