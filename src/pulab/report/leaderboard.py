"""A study of several methods or settings: its tables and figures, and its answer in words."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from pulab._support.text_tables import Table
from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report.figures import standings, sweeps
from pulab.report.figures.overview import right_beside_wrong
from pulab.report.figures.style import paper_style, save
from pulab.report.names import at_frequency, counted, in_a_sentence, metrics_of
from pulab.report.paired import spelled
from pulab.report.printing import write_table
from pulab.report.ranking import controls, datasets, metrics, natural, overview, priors, ratings, rules, trials
from pulab.report.ranking.datasets import ENDS, Standings
from pulab.report.ranking.main_table import main_tables
from pulab.report.ranking.systems import developed_on
from pulab.report.remembering import remembered
from pulab.study.storage.results import Results


@remembered
def tables(results: Results) -> list[tuple[str, Table]]:
    """Return the leaderboard's tables that apply to this study."""
    return list(_tables(results))


def _tables(results: Results) -> Iterator[tuple[str, Table]]:
    contests = _contests(results)
    if contests:
        yield "standings", datasets.standings_table(results, contests)
    if controls.controls(results):
        yield "controls", controls.controls_table(results)
    verdicts = metrics.verdicts(results)
    if verdicts:
        yield "metrics", metrics.metrics_table(results, verdicts)
    yield from ((answer.name, answer.table) for answer in natural.answers(results) if answer.table)
    if any(contest.systems for contest in contests):
        yield "systems", datasets.systems_table(results, contests)
    if verdicts:
        yield "ratings", ratings.ratings_table(results)
    settings = datasets.setting_gains(results)
    if len(settings):
        yield "settings", datasets.settings_table(results, settings)
    if len(priors.errors(results)):
        yield "priors", priors.priors_table(results)
    deltas = datasets.scenario_gains(results)
    if len(deltas):
        yield "scenario", datasets.scenario_table(results, deltas)
    if len(results.trials) and len(rules.by_rule(results)):
        yield "rules", rules.rules_table(results)
    if trials.by_trials(results):
        yield "trials", trials.trials_table(results)
    if any(len(contest.ranks) > 1 for contest in contests):
        yield "wins", datasets.wins_table(results, contests)
    yield from overview.tables(results)


def figures(results: Results) -> dict[str, Callable[[], Figure]]:
    """How to draw those that apply to this study, by name."""
    found: dict[str, Callable[[], Figure]] = {"overview": partial(right_beside_wrong, results)}
    first = [contest for contest in _contests(results) if contest.setting == results.settings[0]]
    tested = [contest for contest in first if contest.can_be_tested]
    if first:
        found["gains"] = partial(standings.gains, results, first)
        found["cost"] = partial(standings.cost, results, first)
    if tested:
        found["ranks"] = partial(standings.critical_differences, tested)
    tuned = [contest for contest in first if (contest.setting, contest.scenario) in trials.by_trials(results)]
    if tuned:
        found["trials"] = partial(standings.accuracy_by_trials, results, tuned)
    for axis in sweeps.numeric_axes(results):
        found[f"sweep-{axis.key.replace('.', '-')}"] = partial(sweeps.lines, results, axis)
    return found


def all_tables(results: Results) -> Iterator[tuple[str, Table]]:
    """Yield the leaderboard's tables and the main tables, by their files' names."""
    yield from tables(results)
    for metric in metrics_of(results):
        yield from ((f"main/{name}", table) for name, table in main_tables(results, metric))


def write_leaderboard(results: Results, folder: Path, overview: Path) -> None:
    for name, table in all_tables(results):
        write_table(results, table, folder / name)
    with paper_style():
        for name, draw in figures(results).items():
            save(draw(), overview if name == "overview" else folder / name)


def findings(results: Results) -> Iterator[str]:
    metric = in_a_sentence(results.metric)
    verdicts = [verdict for verdict in metrics.verdicts(results) if verdict.first.setting == results.settings[0]]
    yield from map(metrics.agreement, verdicts)
    for verdict in verdicts:
        yield from metrics.disagreements(verdict)
    yield from (answer.sentence for answer in natural.answers(results))
    for contest in _contests(results):
        if contest.setting == results.settings[0] and len(contest.ranks):
            yield _winner(contest, metric)
            yield from _systems(results, contest, metric)
    settings = datasets.setting_gains(results)
    known = settings.dropna(subset="mean") if len(settings) else settings
    by_baseline = known.groupby(["scenario", known["setting"].map(results.baselines)], sort=False) if len(known) else ()
    for (scenario, baseline), part in by_baseline:
        yield (
            f"On {SCENARIO_NAMES[scenario]} data, the other settings change the {metric} at {baseline} by "
            f"{_span(part, ['family', 'setting'])}."
        )
    deltas = datasets.scenario_gains(results)
    highest = deltas[deltas["c"] == deltas["c"].max()].dropna(subset="mean") if len(deltas) else deltas
    for scenario, part in highest.groupby("scenario", sort=False) if len(highest) else ():
        yield (
            f"On {SCENARIO_NAMES[scenario]} data at {at_frequency(part['c'].max())}, assuming the right scenario "
            f"changes the {metric} by {_span(part, ['family', 'setting'])}."
        )


def _contests(results: Results) -> list[Standings]:
    return [contest for contest in datasets.standings(results) if len(contest.means) > 1]


def _winner(contest: Standings, metric: str) -> str:
    leaders = contest.ranks.index[contest.ranks == contest.ranks.min()]
    count = contest.means.shape[1]
    where = f"On {SCENARIO_NAMES[contest.scenario]} data{contest.setting and f' at {contest.setting}'}"
    if len(contest.ranks) == 1:
        means = contest.means.mean(axis=1, skipna=False).dropna()
        return f"{where}, the mean {metric} is {', '.join(f'{mean:.1f} for {name}' for name, mean in means.items())}."
    sentence = (
        f"{where}, {' and '.join(leaders)} {'has' if len(leaders) == 1 else 'share'} the best mean rank in {metric}: "
        f"{contest.ranks.min():.1f} among {len(contest.ranks)} methods on {counted(count, 'dataset')}."
    )
    gain = contest.gains.loc[leaders[0]]
    if leaders[0] != contest.reference and pd.notna(gain["mean"]):
        sentence += f" {leaders[0]} minus {contest.reference} is {spelled(*gain[ENDS])} points."
    return f"{sentence} One dataset says nothing about others." if count == 1 else sentence


def _systems(results: Results, contest: Standings, metric: str) -> Iterator[str]:
    for system in contest.systems:
        gain = contest.gains.loc[system]
        if system == contest.reference or pd.isna(gain["mean"]):
            continue
        in_view = developed_on(results).get(system, [])
        elsewhere = spelled(*datasets.gain_elsewhere(contest, system, in_view)[ENDS]) if in_view else ""
        yield (
            f"{system} is a system, and is ranked apart. On {SCENARIO_NAMES[contest.scenario]} data its {metric} "
            f"minus that of {contest.reference} is {spelled(*gain[ENDS])} points"
            f"{elsewhere and f', and {elsewhere} on the datasets that it was not developed on'}."
        )


def _span(gains: pd.DataFrame, naming: list[str]) -> str:
    """Describe the range of the gains, from the lowest mean to the highest."""
    ends = (gains.loc[place] for place in dict.fromkeys([gains["mean"].idxmin(), gains["mean"].idxmax()]))
    return " to ".join(f"{end['mean']:+z.1f} points ({', '.join(filter(None, end[naming]))})" for end in ends)
