"""A study of several methods or settings: its tables and figures, and its answer in words."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from pulab._support.text_tables import Table
from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report.figures import standings as figures
from pulab.report.figures.overview import right_beside_wrong
from pulab.report.figures.style import paper_style, save
from pulab.report.names import at_frequency, counted, in_a_sentence, metrics_of
from pulab.report.paired import LEVEL, spelled
from pulab.report.ranking import datasets, forms, priors, rules
from pulab.report.ranking.datasets import ENDS, Standings
from pulab.report.ranking.main_table import main_tables
from pulab.study.results import Results


def tables(results: Results) -> Iterator[tuple[str, Table]]:
    """Those that apply to this study."""
    contests = _contests(results)
    if contests:
        yield "standings", datasets.standings_table(results, contests)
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
    if any(len(own.ranks) > 1 for own in contests):
        yield "wins", datasets.wins_table(results, contests)
    yield from forms.tables(results)


def write_leaderboard(results: Results, folder: Path, overview: Path) -> None:
    for name, table in tables(results):
        table.write(folder / name)
    for metric in metrics_of(results):
        for name, table in main_tables(results, metric):
            table.write(folder / "main" / name)
    first = [own for own in _contests(results) if own.setting == results.settings[0]]
    with paper_style():
        save(right_beside_wrong(results), overview)
        if first:
            save(figures.gains(results, first), folder / "gains")
            save(figures.cost(results, first), folder / "cost")
        if any(own.can_be_tested for own in first):
            save(figures.critical_differences([own for own in first if own.can_be_tested]), folder / "ranks")


def findings(results: Results) -> Iterator[str]:
    metric = in_a_sentence(results.metric)
    for own in _contests(results):
        if own.setting == results.settings[0] and len(own.ranks):
            yield _winner(own, metric)
    settings = datasets.setting_gains(results)
    for scenario, part in settings.dropna(subset="mean").groupby("scenario", sort=False) if len(settings) else ():
        yield (
            f"On {SCENARIO_NAMES[scenario]} data, the other settings change the {metric} at {results.settings[0]} by "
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
    return [own for own in datasets.standings(results) if len(own.means) > 1]


def _winner(own: Standings, metric: str) -> str:
    leaders = own.ranks.index[own.ranks == own.ranks.min()]
    count = own.means.shape[1]
    where = f"On {SCENARIO_NAMES[own.scenario]} data{own.setting and f' at {own.setting}'}"
    if len(own.ranks) == 1:
        means = own.means.mean(axis=1, skipna=False).dropna()
        return f"{where}, the mean {metric} is {', '.join(f'{mean:.1f} for {name}' for name, mean in means.items())}."
    sentence = (
        f"{where}, {' and '.join(leaders)} {'has' if len(leaders) == 1 else 'share'} the best mean rank in {metric}: "
        f"{own.ranks.min():.1f} among {len(own.ranks)} methods on {counted(count, 'dataset')}."
    )
    gain = own.gains.loc[leaders[0]]
    if leaders[0] != own.reference and pd.notna(gain["mean"]):
        sentence += f" {leaders[0]} less {own.reference} is {spelled(*gain[ENDS])} points."
    if count == 1:
        return f"{sentence} One dataset says nothing about others."
    clear = own.gains[own.gains["p_holm"] < LEVEL]
    better, worse = clear.index[clear["mean"] > 0], clear.index[clear["mean"] < 0]
    return (
        f"{sentence} Over the datasets and after Holm's correction, {', '.join(better) or 'none'} "
        f"{'are' if len(better) > 1 else 'is'} significantly better than {own.reference}, "
        f"and {len(worse)} {'is' if len(worse) == 1 else 'are'} worse."
    )


def _span(gains: pd.DataFrame, naming: list[str]) -> str:
    """From the lowest mean to the highest."""
    ends = (gains.loc[place] for place in dict.fromkeys([gains["mean"].idxmin(), gains["mean"].idxmax()]))
    return " to ".join(f"{end['mean']:+z.1f} points ({', '.join(filter(None, end[naming]))})" for end in ends)
