"""What a reader of a leaderboard should do, and how far its evidence goes. It speaks of the first setting."""

import math
from collections.abc import Callable, Iterator

import pandas as pd

from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report.names import at_frequency, counted, family_title, in_a_sentence, in_words
from pulab.report.paired import spelled
from pulab.report.ranking import natural
from pulab.report.ranking.controls import OUTCOMES, controls
from pulab.report.ranking.datasets import ENDS, Standings, by_dataset, over_datasets, standings
from pulab.report.ranking.scores import compared_runs, mean_ranks
from pulab.report.ranking.signed_ranks import POWER, fewest_datasets
from pulab.study.config.sweep import OBSERVED
from pulab.study.storage.results import Results

WORTHWHILE = 1  # in points
MOST_NAMED = 5


def advice(results: Results) -> dict[str, str]:
    """Return the answers by their headings. There are none without two datasets and a method beside the reference."""
    found = [
        contest
        for contest in standings(results)
        if contest.setting == results.settings[0] and contest.means.shape[1] > 1 and _gains(contest).size
    ]
    if not found:
        return {}

    def on_each(say: Callable[[Standings], str]) -> str:
        return " ".join(f"On {SCENARIO_NAMES[contest.scenario]} data, {say(contest)}." for contest in found)

    answers = {
        "Which method to pick": " ".join(_picks(results)),
        f"Better than {found[0].reference} in {in_a_sentence(results.metric)}": on_each(_better),
        "Gains that are ruled out": on_each(_ruled_out),
        "What the test can detect": " ".join([on_each(_detectable), *_units(results)]),
        "Controls": " ".join(_controls(results)),
        "From simulated to natural labels": natural.order_verdict(results),
    }
    return {heading: text for heading, text in answers.items() if text}


def _gains(contest: Standings) -> pd.DataFrame:
    """Return the gains of the methods and the systems that have one, the largest first."""
    gains = contest.gains.drop([contest.reference, *contest.unranked], errors="ignore")
    return gains.dropna(subset="mean").sort_values("mean", ascending=False, kind="stable")


def _better(contest: Standings) -> str:
    gains = _gains(contest)
    sides = contest.sides[gains.index]
    better = [f"{method} by {spelled(*gains.loc[method, ENDS])} points" for method in gains.index[sides > 0]]
    worse = (sides < 0).sum()
    rest = f"{counted(worse, 'method')} {'is' if worse == 1 else 'are'} worse, and {(sides == 0).sum()} undecided"
    return f"{in_words(better, none='none is shown to be')}; {rest}"


def _ruled_out(contest: Standings) -> str:
    gains = _gains(contest)
    upper = gains["upper"].fillna(gains["mean"])  # a gain that never varies has no interval
    possible = list(upper.index[upper >= WORTHWHILE])
    claim = (
        f"the intervals rule out a gain of {counted(WORTHWHILE, 'point')} or more for {len(gains) - len(possible)} of "
        f"{counted(len(gains), 'method')}"
    )
    return f"{claim}, but not for {in_words(possible)}" if 0 < len(possible) <= MOST_NAMED else claim


def _detectable(contest: Standings) -> str:
    datasets = contest.means.shape[1]
    if not contest.has_enough_datasets:
        return f"no gain can be significant on {datasets} datasets: that takes {fewest_datasets(contest.level)}"
    if math.isnan(contest.detectable_gain):
        return "no method has a gain to test"
    return (
        f"it finds a gain of {contest.detectable_gain:.1f} points with {POWER:.0%} power on these {datasets} datasets, "
        "and will often miss a smaller one"
    )


def _units(results: Results) -> Iterator[str]:
    units = pd.Series([dataset["unit"] for dataset in results.datasets.values()], dtype=object).value_counts()
    shared = [f"{count} of {unit}" for unit, count in units.items() if count > 1]
    if shared:
        yield f"Related datasets count as one: the {in_words(shared)}."


def _controls(results: Results) -> Iterator[str]:
    found = [control for control in controls(results) if control.setting == results.settings[0] and control.is_testable]
    for control in found:
        if not control.passes:
            yield (
                f"On {SCENARIO_NAMES[control.scenario]} data, {control.title} should be "
                f"{OUTCOMES[control.expected]}, but the test finds it {OUTCOMES[control.found]}: {control.gain} points."
            )
    if not all(control.passes for control in found):
        yield "So do not rely on the tests there."
    elif found:
        outcomes = dict.fromkeys(f"{control.title} {OUTCOMES[control.found]}" for control in found)
        yield f"As it should, the test finds {in_words(outcomes)}."


def _picks(results: Results) -> Iterator[str]:
    runs = _contestants(results)
    drawn = runs[runs["labelling"] != OBSERVED]
    kinds = drawn["dataset"].map({name: dataset["kind"] for name, dataset in results.datasets.items()})
    parts = {"For tables": drawn[kinds == "tabular"], "For texts and images": drawn[kinds != "tabular"]}
    if drawn["c"].nunique() > 1:
        parts[f"For few labels ({at_frequency(drawn['c'].min())})"] = drawn[drawn["c"] == drawn["c"].min()]
    picks = {case: _pick(results, part) for case, part in parts.items()}
    if observed := natural.study_with(results, OBSERVED):
        picks["For natural labels"] = _pick(observed, _contestants(observed))
    yield from (f"{case}: {pick}." for case, pick in picks.items() if pick)
    if any(picks.values()):
        yield "Each pick has the best mean rank of several, so expect a little less than its gain."
        yield "Where its interval includes 0, the reference may be as good."


def _contestants(results: Results) -> pd.DataFrame:
    runs = compared_runs(results)
    return runs[(runs["setting"] == results.settings[0]) & (runs["is_system"] | ~runs["is_apart"])]


def _pick(results: Results, runs: pd.DataFrame) -> str:
    """Name the leader and, if that is a system, the best single method too."""
    reference = family_title(results, results.reference)
    if runs["unit"].nunique() < 2 or reference not in runs["family"].unique():
        return ""
    means = by_dataset(runs, ["family"])
    gains = over_datasets(means - means.loc[reference])
    ranks = mean_ranks(means).sort_values(kind="stable")
    singles = ranks.index.difference(runs["family"][runs["is_system"]].unique(), sort=False)

    def named(method: str) -> str:
        gain = spelled(*gains.loc[method, ENDS])
        has_gain = gain and method != reference
        return f"{method}, {gain} points of {in_a_sentence(results.metric)} above {reference}" if has_gain else method

    leaders = map(named, dict.fromkeys([ranks.index[0], *singles[:1]]))
    return f"{', or as a single method '.join(leaders)} ({means.shape[1]} datasets)"
