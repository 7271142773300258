"""Claims about methods in general. The datasets are the independent units here, each with its mean over c and seeds.

Datasets that share a `unit` count as one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from pulab._support.text_tables import Table, number
from pulab.report.names import METRIC_NAMES, counted_datasets, family_title, in_a_sentence
from pulab.report.notes import baseline_note, notes
from pulab.report.paired import LEVEL, holm, interval, p_value, spelled
from pulab.report.ranking.scores import (
    LINE,
    SAMPLE,
    compared_runs,
    incomplete_note,
    mean_ranks,
    right_variants,
    scored_runs,
    strict_mean,
    units_of,
)
from pulab.report.ranking.signed_ranks import detectable_effect, fewest_datasets, signed_rank_test
from pulab.report.ranking.systems import developed_on, development_note
from pulab.report.remembering import remembered
from pulab.report.tables import with_setting
from pulab.study.storage.results import Results

OVER_DATASETS = "In brackets, 95% t intervals over the datasets."
THE_TEST = "Wilcoxon's signed-rank test over the datasets, with Holm's correction"
ELSEWHERE = "‡"
ENDS = ["mean", "lower", "upper"]


@dataclass(frozen=True)
class Standings:
    """The methods' right variants at one setting and scenario."""

    setting: str
    scenario: str
    means: pd.DataFrame  # methods by datasets
    systems: list[str]  # these are not ranked,
    unranked: list[str]  # and nor are these
    seconds: pd.Series  # by method: the median of its runs, with their trials
    machines: pd.DataFrame  # methods by hardware: the share of its runs there
    reference: str
    submitted: list[str]  # the plug-ins' methods
    units: dict[str, str]  # by dataset, its column of `means`

    @cached_property
    def timed_elsewhere(self) -> list[str]:
        """Seconds compare among the methods that had the usual mix of hardware, as when a whole seed ran elsewhere."""
        usual = list(self.machines.value_counts().index[0])
        return list(self.machines.index[(self.machines != usual).any(axis=1)])

    @cached_property
    def ranks(self) -> pd.Series:
        return mean_ranks(self.means.drop([*self.systems, *self.unranked])).sort_values(kind="stable")

    @property
    def order(self) -> list[str]:
        return [*self.ranks.index, *self.systems, *self.unranked]

    @cached_property
    def gains(self) -> pd.DataFrame:
        """Each method's gain over the reference. Holm's correction covers one family: plug-ins, systems or the rest."""
        reference = self.means.reindex([self.reference]).iloc[0]
        tests = with_rank_test(self.means - reference)
        p = tests["p"].drop([self.reference, *self.unranked], errors="ignore")
        families = np.where(p.index.isin(self.submitted), 2, p.index.isin(self.systems))
        return tests.assign(p_holm=p.groupby(families).transform(holm))

    @property
    def rivals(self) -> list[str]:
        """The main family of tests: the ranked methods that are built in or, without any, the plug-ins'."""
        others = list(self.ranks.index.drop(self.reference, errors="ignore"))
        return [method for method in others if method not in self.submitted] or others

    @property
    def level(self) -> float:
        """What a p-value must be below, for the only one of the `rivals` that differs from the reference."""
        return LEVEL / max(1, len(self.rivals))

    @property
    def has_enough_datasets(self) -> bool:
        """Whether a win on all of them would be significant."""
        return self.means.shape[1] >= fewest_datasets(self.level)

    @property
    def detectable_gain(self) -> float:
        """The gain in points that would be detected, if it varied between datasets as the median rival's does."""
        gains = self.means.loc[self.rivals] - self.means.reindex([self.reference]).iloc[0]
        return detectable_effect(gains.shape[1], self.level) * float(gains.std(axis=1, skipna=False).dropna().median())

    def clearly(self, sign: int) -> list[str]:
        """The ranked methods that are significantly above the reference (1) or below it (−1)."""
        return list(self.ranks.index[self.sides[self.ranks.index] == sign])

    @cached_property
    def sides(self) -> pd.Series:
        return sides(self.gains)

    @property
    def places(self) -> pd.Series:
        """The methods' places by mean rank, from 1. Ties share the better place."""
        return self.ranks.round(9).rank(method="min").astype(int)

    @property
    def can_be_tested(self) -> bool:
        return len(self.ranks) > 2 and self.means.shape[1] > 1 and (self._ranked.nunique() > 1).any()

    @property
    def friedman(self) -> tuple[float, float]:
        """The statistic and p-value of Friedman's test."""
        return tuple(stats.friedmanchisquare(*self._ranked.to_numpy()))

    @cached_property
    def critical_difference(self) -> float:
        """The least significant difference of two mean ranks, by Nemenyi's test (Demšar, 2006)."""
        methods, datasets = self._ranked.shape
        return stats.studentized_range.ppf(1 - LEVEL, methods, np.inf) * np.sqrt(
            methods * (methods + 1) / 12 / datasets
        )

    @property
    def wins(self) -> pd.DataFrame:
        """The number of datasets on which the row's method is ahead of the column's."""
        values = self._ranked.to_numpy()
        return pd.DataFrame((values[:, None] > values[None]).sum(axis=2), self.ranks.index, self.ranks.index)

    @cached_property
    def _ranked(self) -> pd.DataFrame:
        return self.means.loc[self.ranks.index].round(9).fillna(-1)


def standings(results: Results, metric: str | None = None) -> list[Standings]:
    """Rank the methods by a metric, or by its column at the prior's threshold."""
    return _standings(results, metric or results.metric)


@remembered
def _standings(results: Results, metric: str) -> list[Standings]:
    return [
        Standings(
            setting=setting,
            scenario=scenario,
            means=by_dataset(part, ["family"]),
            systems=list(part["family"][part["is_system"]].unique()),
            unranked=list(part["family"][part["is_apart"] & ~part["is_system"]].unique()),
            seconds=_costs(results)[setting, scenario][0],
            machines=_costs(results)[setting, scenario][1],
            reference=family_title(results, results.reference),
            submitted=[family_title(results, name) for name in results.titles],
            units={name: unit for name, unit in units_of(results).items() if name in part["dataset"].unique()},
        )
        for (setting, scenario), part in compared_runs(results, metric).groupby(["setting", "scenario"], sort=False)
    ]


@remembered
def _costs(results: Results) -> dict[Any, tuple[pd.Series, pd.DataFrame]]:
    """Return the methods' seconds and machines, by setting and scenario."""
    runs = timed_runs(results)
    return {
        place: (
            part.groupby("family")["seconds"].median(),
            part.groupby("family")["hardware"].value_counts(normalize=True).unstack(fill_value=0),
        )
        for place, part in runs.groupby(["setting", "scenario"], sort=False)
    }


def timed_runs(results: Results) -> pd.DataFrame:
    """The compared runs, with their `seconds` and `hardware`."""
    origins = results.origins[["key", "seconds", "hardware"]].drop_duplicates("key")
    return compared_runs(results).merge(origins, how="left")


def by_dataset(runs: pd.DataFrame, keys: list[str], column: str = "score") -> pd.DataFrame:
    """A row for each value of the keys, in their order, and a column for each unit. Each c counts equally."""
    cells = strict_mean(runs, list(dict.fromkeys([*keys, "unit", "dataset", "c"])), column).reset_index()
    means = strict_mean(cells, [*keys, "unit"], column)
    return means.unstack().reindex(means.index.droplevel("unit").unique())


def over_datasets(values: pd.DataFrame) -> pd.DataFrame:
    """Return each row's mean with its interval and t-test, or NaN if a dataset is missing."""
    long = pd.Series(values.to_numpy(float).ravel(), np.arange(len(values)).repeat(values.shape[1]))
    table = interval(long.groupby(level=0)).set_axis(values.index)
    return table.where(table.pop("seeds") == values.shape[1], axis=0)


def with_rank_test(gains: pd.DataFrame) -> pd.DataFrame:
    """Return each row's mean and interval, with Wilcoxon's `p` and `side`. An outlying dataset would blunt a t-test."""
    p, side = np.transpose([signed_rank_test(row) for row in gains.to_numpy(float)])
    return over_datasets(gains).assign(p=p, side=side)


def sides(tests: pd.DataFrame) -> pd.Series:
    """1 or −1 where a gain is significant, and else 0. Many small wins do not count if the mean is a loss."""
    is_clear = (tests["p_holm"] < LEVEL) & (tests["side"] == np.sign(tests["mean"]))
    return tests["side"].where(is_clear, 0)


def intervals_note(results: Results) -> str:
    has_several = len(set(units_of(results).values())) > 1
    return OVER_DATASETS if has_several else "One dataset gives no interval over datasets."


def datasets_in(found: Sequence[Standings]) -> str:
    """Count the datasets in words, for a caption."""
    related = " (related ones count as one)" * any(len(contest.units) > contest.means.shape[1] for contest in found)
    return counted_datasets({contest.scenario: contest.means.shape[1] for contest in found}) + related


def standings_table(results: Results, found: list[Standings]) -> Table:
    rows = []
    tests = ""
    for contest in found:
        # As the page does, so that a float's last bit cannot make the two round a half differently.
        means = contest.means.mean(axis=1, skipna=False).round(7)
        gains = contest.gains[ENDS].round(7).assign(p=contest.gains["p_holm"]).T.to_dict("list")
        for method in contest.order:
            *gain, p = gains[method]
            cells = [number(contest.ranks.get(method, np.nan), 1), number(means[method], 1)]
            cells += ["" if method == contest.reference else spelled(*gain), p_value(p)]
            seconds = f"{contest.seconds[method]:.1f}" + ELSEWHERE * (method in contest.timed_elsewhere)
            rows.append([contest.setting, contest.scenario, method, *cells, seconds])
        if contest.can_be_tested and contest.setting == found[0].setting:
            statistic, p = contest.friedman
            tests += f" Friedman's test on {contest.scenario} data: χ² = {statistic:.1f}, p = {p_value(p)};"
            tests += f" the critical difference of two mean ranks is {contest.critical_difference:.1f}."
    reference = found[0].reference
    if any(contest.timed_elsewhere for contest in found):
        tests = f" {ELSEWHERE} Timed wholly or partly on other hardware than the rest.{tests}"
    if any(contest.systems for contest in found):
        tests += " A system blends models or validates by itself, and is not ranked."
    tests += incomplete_note(right_variants(results))
    caption = (
        f"Each method in the variant for the data's scenario: its mean rank and mean {in_a_sentence(results.metric)} "
        f"over {datasets_in(found)}, each averaged over c and seeds. {intervals_note(results)} "
        f"p is that of {THE_TEST}. "
        f"Seconds are those of one core for the median run{_with_tuning(results)}.{tests}{notes(results)}"
    )
    header = ["Data", "Method", "Mean rank", METRIC_NAMES[results.metric], f"Above {reference}", "p (Holm)", "Seconds"]
    return with_setting(caption, header, rows, stubs=2)


def gain_elsewhere(contest: Standings, system: str, in_view: Sequence[str]) -> pd.Series:
    """Return a system's gain over the reference, on the datasets that it was not developed on."""
    others = contest.means.drop(columns=[contest.units[name] for name in in_view if name in contest.units])
    if others.columns.empty:
        return pd.Series(np.nan, ENDS)
    return over_datasets(others - others.reindex([contest.reference]).iloc[0]).loc[system]


def systems_table(results: Results, found: list[Standings]) -> Table:
    in_view = developed_on(results)
    rows = []
    for contest in found:
        for system in contest.systems:
            seen = [name for name in in_view.get(system, []) if name in contest.units]
            rank = mean_ranks(contest.means.loc[[*contest.ranks.index, system]])[system]
            gains = contest.gains.loc[system], gain_elsewhere(contest, system, seen)
            everywhere, elsewhere = (spelled(*gain[ENDS]) for gain in gains)
            rows.append(
                [contest.setting, contest.scenario, system, number(rank, 1), everywhere, str(len(seen)), elsewhere]
            )
    caption = (
        "A system blends models or validates by itself, so it is not ranked with the methods. The mean rank is "
        f"the one that it would have among them, and a gain is in points of {in_a_sentence(results.metric)}. "
        f"{intervals_note(results)}{development_note(results)}{notes(results)}"
    )
    header = [
        "Data",
        "System",
        "Mean rank",
        f"Above {found[0].reference}",
        "Datasets in view",
        "Above it on the others",
    ]
    return with_setting(caption, header, rows, stubs=2)


def wins_table(results: Results, found: list[Standings]) -> Table:
    methods = list(dict.fromkeys(method for contest in found for method in contest.ranks.index))
    rows = []
    for contest in found:
        for method, wins in contest.wins.iterrows():
            counts = ["" if other == method or other not in wins else str(wins[other]) for other in methods]
            rows.append([contest.setting, contest.scenario, method, str(wins.sum()), *counts])
    caption = (
        f"On how many of {datasets_in(found)} the row's method has a higher "
        f"{in_a_sentence(results.metric)} than the column's, averaged over c and seeds.{notes(results)}"
    )
    return with_setting(caption, ["Data", "Method", "Wins", *methods], rows, stubs=2)


@remembered
def scenario_gains(results: Results) -> pd.DataFrame:
    """Δ over the datasets, by setting, scenario, method and c."""
    runs = scored_runs(results)
    right, wrong = (runs[runs["variant"] == variant][[*SAMPLE, "family", "score"]] for variant in ("right", "wrong"))
    pairs = right.merge(wrong, on=[*SAMPLE, "family"], suffixes=("", "_wrong"))
    pairs["score"] -= pairs["score_wrong"]
    groups = pairs.groupby(["setting", "scenario", "c"], sort=False)
    parts = [over_datasets(by_dataset(part, [*LINE, "c"])) for _, part in groups]
    return pd.concat(part.assign(p_holm=holm(part["p"])) for part in parts).reset_index() if parts else pd.DataFrame()


def scenario_table(results: Results, gains: pd.DataFrame) -> Table:
    rows = [
        [
            row.setting,
            row.scenario,
            f"{row.c:g}",
            row.family,
            spelled(row.mean, row.lower, row.upper),
            p_value(row.p_holm),
        ]
        for row in gains.itertuples()
    ]
    caption = (
        f"Δ: the points of {in_a_sentence(results.metric)} that a method gains by assuming the true scenario. "
        f"{intervals_note(results)} Holm's correction covers the methods of one scenario and c.{notes(results)}"
    )
    return with_setting(caption, ["Data", "c", "Method", "Δ", "p (Holm)"], rows, stubs=3)


@remembered
def setting_gains(results: Results) -> pd.DataFrame:
    """Return each setting's gain over its baseline, by scenario and method."""
    runs = right_variants(results)[[*SAMPLE, "family", "score"]]
    changed = runs.assign(baseline=runs["setting"].map(results.baselines)).query("setting != baseline")
    pairs = changed.merge(runs.rename(columns={"setting": "baseline", "score": "before"}))
    pairs["score"] -= pairs["before"]
    parts = [over_datasets(by_dataset(part, LINE)) for _, part in pairs.groupby(["setting", "scenario"], sort=False)]
    return pd.concat(parts).reset_index() if parts else pd.DataFrame()


def settings_table(results: Results, gains: pd.DataFrame) -> Table:
    rows = [
        [row.setting, row.scenario, row.family, spelled(row.mean, row.lower, row.upper)] for row in gains.itertuples()
    ]
    caption = (
        f"Points of {in_a_sentence(results.metric)} above the same method at the baseline, in the variant for "
        f"the data's scenario, averaged over c and seeds.{baseline_note(results)} "
        f"{intervals_note(results)}{notes(results)}"
    )
    return with_setting(caption, ["Data", "Method", "Change"], rows, stubs=2)


def _with_tuning(results: Results) -> str:
    if (results.runs["selection"] != "").any():
        return ", with all its trials"
    return ", without the trials of tuning, which all seeds share" if (results.runs["tuning"] != "").any() else ""
