"""What holds under several metrics alike, and where they disagree."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pulab._support.text_tables import Table, number
from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report.names import METRIC_NAMES, in_a_sentence, in_words, metrics_of
from pulab.report.notes import notes
from pulab.report.ranking.datasets import THE_TEST, Standings, datasets_in, standings
from pulab.report.remembering import remembered
from pulab.report.tables import with_setting
from pulab.study.config.sweep import OBSERVED
from pulab.study.metrics import AT_PRIOR
from pulab.study.storage.results import Results

USUAL = ("accuracy", "f1", "auc")
OF_THE_ORDER = ("auc", "average_precision")  # for observed labels, whose threshold depends on an unknown prior
FEWEST_FOR_THIRDS = 6
MOST_NAMED = 3


@dataclass(frozen=True)
class Verdicts:
    """The standings of one setting and scenario."""

    by_metric: dict[str, Standings]
    at_prior: dict[str, Standings]  # by metric, at the prior's threshold

    @property
    def first(self) -> Standings:
        return next(iter(self.by_metric.values()))

    @cached_property
    def places(self) -> pd.DataFrame:
        """Methods by metrics, the best on average first."""
        places = pd.DataFrame({metric: contest.places for metric, contest in self.by_metric.items()})
        return places.loc[places.mean(axis=1).sort_values(kind="stable").index]

    def clearly(self, method: str, sign: int) -> list[str]:
        """The metrics by which it is significantly above the reference (1) or below it (−1)."""
        return [metric for metric, contest in self.by_metric.items() if method in contest.clearly(sign)]

    def always(self, sign: int) -> list[str]:
        return [method for method in self.places.index if len(self.clearly(method, sign)) == len(self.by_metric)]


@remembered
def verdicts(results: Results) -> list[Verdicts]:
    """Compare the metrics' rankings, wherever there are methods to rank."""
    is_natural = (results.runs["labelling"] == OBSERVED).all()
    metrics = [metric for metric in (OF_THE_ORDER if is_natural else USUAL) if metric in metrics_of(results)]
    own = {metric: standings(results, metric) for metric in metrics}
    cut_metrics = ["accuracy", "f1"] if has_both_thresholds(results) and not is_natural else []
    cut = {metric: standings(results, AT_PRIOR[metric]) for metric in cut_metrics}
    return [
        Verdicts({metric: own[metric][place] for metric in own}, {metric: cut[metric][place] for metric in cut})
        for place, contest in enumerate(next(iter(own.values()), []))
        if len(contest.ranks) > 1
    ]


def has_both_thresholds(results: Results) -> bool:
    """Runs that earlier releases stored have only their own."""
    runs = results.runs[["threshold", "accuracy_at_prior"]][results.runs["status"] == "ok"]
    return bool(len(runs) and (runs["threshold"] == "own").all() and runs["accuracy_at_prior"].notna().all())


def metrics_table(results: Results, found: list[Verdicts]) -> Table:
    rows = []
    for verdict in found:
        contests = [*verdict.by_metric.values(), *verdict.at_prior.values()]
        for method in verdict.places.index:
            ranks = (number(contest.ranks[method], 1) for contest in contests)
            sides = (", ".join(map(in_a_sentence, verdict.clearly(method, sign))) for sign in (1, -1))
            rows.append([verdict.first.setting, verdict.first.scenario, method, *ranks, *sides])
    reference = found[0].first.reference
    header = ["Data", "Method", *(METRIC_NAMES[metric] for metric in found[0].by_metric)]
    header += [f"{METRIC_NAMES[metric]} at π" for metric in found[0].at_prior]
    caption = f"Each method's mean rank on {datasets_in([verdict.first for verdict in found])}, by metric."
    if found[0].at_prior:
        caption += " At π, every method calls the top share π positive, so that only its order of the rows counts."
    caption += (
        f" The last columns name the metrics by which it differs from {reference}, by {THE_TEST} "
        f"within each metric.{notes(results)}"
    )
    return with_setting(caption, [*header, f"Above {reference} by", "Below it by"], rows, stubs=2)


def agreement(verdict: Verdicts) -> str:
    places = verdict.places
    third = len(places) // 3
    claims = [_claim(places.index[(places == 1).all(axis=1)], "the best mean rank", ("has", "have"))]
    if len(places) >= FEWEST_FOR_THIRDS:
        claims.append(_claim(places.index[(places <= third).all(axis=1)], "in the best third"))
        claims.append(_claim(places.index[(places > len(places) - third).all(axis=1)], "in the worst third"))
    # Each metric has its own test, so it is no finding that nobody passes them all.
    for sign, word in {1: "better", -1: "worse"}.items():
        if verdict.always(sign):
            claims.append(_claim(verdict.always(sign), f"significantly {word} than {verdict.first.reference}"))
    return f"{_where(verdict)}, under {in_words(map(in_a_sentence, places.columns))} alike: {'; '.join(claims)}."


def disagreements(verdict: Verdicts) -> Iterator[str]:
    places = verdict.places
    spreads = (places.max(axis=1) - places.min(axis=1)).sort_values(ascending=False, kind="stable")
    moved = [f"{method} is {_by_each(places.loc[method])}" for method in spreads.index[spreads > 0][:MOST_NAMED]]
    partly = [
        f"{method} is significantly better than {verdict.first.reference} only by {in_words(map(in_a_sentence, by))}"
        for method in places.index.difference(verdict.always(1))
        if (by := verdict.clearly(method, 1))
    ]
    if moved or partly:
        yield f"{_where(verdict)}, the metrics disagree. Of {len(places)} methods, {'; '.join([*moved, *partly])}."
    if verdict.at_prior and "accuracy" in verdict.by_metric:
        contests = verdict.by_metric["accuracy"], verdict.at_prior["accuracy"]
        own, cut = (contest.means.loc[places.index].mean(axis=1, skipna=False).dropna() for contest in contests)
        if len(own) > 1:
            yield (
                f"{_where(verdict)}, the methods' mean accuracies span {np.ptp(own):.1f} points at their own "
                f"thresholds, and {np.ptp(cut):.1f} at the prior's."
            )


def _claim(methods: Iterable[str], what: str, verbs: tuple[str, str] = ("is", "are")) -> str:
    names = list(methods)
    return f"{in_words(names, none='no method')} {verbs[len(names) > 1]} {what}"


def _where(verdict: Verdicts) -> str:
    setting = verdict.first.setting
    return f"On {SCENARIO_NAMES[verdict.first.scenario]} data{setting and f' at {setting}'}"


def _by_each(places: pd.Series) -> str:
    return in_words(f"{_ordinal(place)} by {in_a_sentence(metric)}" for metric, place in places.items())


def _ordinal(place: int) -> str:
    return f"{place}{'th' if place % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(place % 10, 'th')}"
