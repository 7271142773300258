"""The few plain sentences that open the page. The page's notes have the findings in full."""

from collections.abc import Iterator

import pandas as pd

from pulab._support.text_tables import number
from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report import findings, paired
from pulab.report.names import (
    at_frequency,
    counted,
    dataset_title,
    family_title,
    has_leaderboard,
    in_a_sentence,
    in_words,
    own_datasets,
)
from pulab.report.papers.two_scenarios import comparison
from pulab.report.ranking import ablation, datasets
from pulab.report.ranking.datasets import ENDS, Standings
from pulab.study.storage.results import Results

MOST = 5
MOST_NAMED = 3


def headlines(whole: Results) -> list[str]:
    """The most important topics first, each whole or not at all. What the results lack is never left out."""
    results = ablation.without_variants(whole)
    topics = [_rankings, _systems, _settings] if has_leaderboard(results) else [_own_datasets]
    cautions = list(_incomplete(whole))
    told = list(_ablation(whole))
    for topic in [*topics, _paper, _scenario]:
        room = MOST - len(told) - len(cautions)
        sentences = list(topic(results)) if room else []
        told += sentences if len(sentences) <= room else []
    return [*(told or list(findings.means(results))[: MOST - len(cautions)]), *cautions]


def _incomplete(results: Results) -> Iterator[str]:
    failed = results.runs["key"][results.runs["status"] != "ok"].nunique()
    lacking = [f"{counted(failed, 'run')} failed"] * bool(failed)
    lacking += [f"{counted(len(results.missing), 'cell')} did not finish"] * bool(results.missing)
    if lacking:
        yield f"These results are incomplete: {in_words(lacking)}. The notes say which."


def _ablation(results: Results) -> Iterator[str]:
    if not ablation.has_ablation(results):
        return
    tests = ablation.changes(results).dropna(subset="mean")
    if len(tests):
        name = tests["mean"].abs().idxmax()
        clear = (tests["p_holm"] < paired.LEVEL).sum()
        yield (
            f"Of the variants of {family_title(results, str(results.ours))}, “{name}” changes the "
            f"{in_a_sentence(results.metric)} most: it is {_points(*tests.loc[name, ENDS])} the full method"
            f"{_interval(*tests.loc[name, ENDS])}. The change is significant for {clear} of {len(tests)}."
        )


def _contests(results: Results) -> list[Standings]:
    return [c for c in datasets.standings(results) if c.setting == results.settings[0] and len(c.means) > 1]


def _rankings(results: Results) -> Iterator[str]:
    for contest in _contests(results):
        if len(contest.ranks) > 1:
            yield " ".join([_leader(results, contest), *_our_places(results, contest)])
        else:
            means = contest.means.mean(axis=1, skipna=False).dropna()
            listed = in_words((f"{mean:.1f} for {name}" for name, mean in means.items()), "unknown")
            yield f"{_where(contest)}, the mean {in_a_sentence(results.metric)} is {listed}."


def _leader(results: Results, contest: Standings) -> str:
    leaders = contest.places.index[contest.places == 1]
    count = contest.means.shape[1]
    sentence = (
        f"{_where(contest)}, {_some(list(leaders))} {'ranks' if len(leaders) == 1 else 'rank'} first of "
        f"{len(contest.ranks)} methods in {in_a_sentence(results.metric)}, on {counted(count, 'dataset')}."
    )
    gain = _gain(contest, leaders[0])
    return f"{sentence} On average it is {gain}." if gain and len(leaders) == 1 else sentence


def _gain(contest: Standings, method: str) -> str:
    """Describe a method's gain over the reference, if it has one."""
    gain = contest.gains.loc[method, ENDS]
    if method == contest.reference or pd.isna(gain["mean"]):
        return ""
    return f"{_points(*gain)} {contest.reference}{_interval(*gain)}"


def _our_places(results: Results, contest: Standings) -> Iterator[str]:
    """Say where `ours`, or else each plug-in's method, stands if it does not lead."""
    ours = [family_title(results, results.ours)] if results.ours else contest.submitted[:MOST_NAMED]
    for method in ours:
        if contest.places.get(method, 1) > 1:
            gain = _gain(contest, method)
            yield f"{method} is in place {contest.places[method]}{gain and f', and {gain}'}."


def _systems(results: Results) -> Iterator[str]:
    contests = [contest for contest in _contests(results) if len(contest.ranks) > 1]
    for system in dict.fromkeys(system for contest in contests for system in contest.systems):
        gains = [(c, c.gains.loc[system, "mean"]) for c in contests if system in c.systems and system != c.reference]
        told = [f"{_points(g)} {c.reference} on {SCENARIO_NAMES[c.scenario]} data" for c, g in gains if pd.notna(g)]
        if told:
            metric = in_a_sentence(results.metric)
            yield f"{system} blends or validates its own models, so it is not ranked. Its {metric} is {in_words(told)}."


def _settings(results: Results) -> Iterator[str]:
    gains = datasets.setting_gains(results)
    if len(gains) and gains["mean"].notna().any():
        most = gains.loc[gains["mean"].abs().idxmax()]
        yield (
            f"The setting {most['setting']} changes the {in_a_sentence(results.metric)} most. With it, "
            f"{most['family']} on {SCENARIO_NAMES[most['scenario']]} data is {_points(most['mean'])} its score at "
            f"{results.baselines[most['setting']]}."
        )


def _scenario(results: Results) -> Iterator[str]:
    deltas = findings.leading_deltas(results, paired.differences(results))
    for (family, scenario), part in deltas[deltas["test_set"] == "population"].groupby(
        ["family", "scenario"], sort=False
    ):
        averaged = findings.at_the_ends(part)
        ends = in_words(f"{mean:+z.1f} points at {at_frequency(c)}" for c, mean in averaged.mean().items())
        yield (
            f"On {SCENARIO_NAMES[scenario]} data, assuming the right scenario changes {family}'s accuracy by {ends}, "
            f"as a mean of {counted(len(averaged), 'dataset')}."
        )


def _own_datasets(results: Results) -> Iterator[str]:
    deltas = paired.differences(results).query("metric == 'accuracy' and test_set == 'population'")
    for name in own_datasets(results)[:2]:
        own = deltas[deltas["dataset"] == name].dropna(subset="delta").sort_values("scenario", ascending=False)
        last = own[own["c"] == own["c"].max()]
        told = [f"{row.delta:+z.1f} points on {SCENARIO_NAMES[row.scenario]} data" for row in last.itertuples()]
        if told:
            yield (
                f"On {dataset_title(results, name)}, which this study added, assuming the right scenario changes the "
                f"accuracy at {at_frequency(own['c'].max())} by {in_words(told)}."
            )


def _paper(results: Results) -> Iterator[str]:
    cells = comparison.compare(results).query("metric == 'accuracy'")
    counting = cells[cells["counts"]]
    if len(counting):
        sentence = f"{counting['agrees'].sum()} of {len(counting)} mean accuracies agree with the paper's."
        others = len(cells) - len(counting)
        yield sentence + f" Another {others} use a substitute encoder or a lossy copy, and do not count." * bool(others)


def _where(contest: Standings) -> str:
    return f"On {SCENARIO_NAMES[contest.scenario]} data{contest.setting and f' at {contest.setting}'}"


def _some(names: list[str]) -> str:
    rest = len(names) - MOST_NAMED
    return in_words(names if rest < 2 else [*names[:MOST_NAMED], f"{rest} others"])


def _points(mean: float, *_: float) -> str:
    return f"{number(abs(mean), 1)} points {'below' if mean < 0 else 'above'}"


def _interval(_: float, lower: float, upper: float) -> str:
    return "" if pd.isna(lower) else f" (95% interval of the difference: {number(lower, 1)} to {number(upper, 1)})"
