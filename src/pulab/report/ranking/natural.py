"""Three questions that only observed labels can answer.

Does the order under simulated labels predict the order here? Do the methods for biased labels help? How far off is
each estimator of the prior?
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from pulab._support.resources import RECORDS
from pulab._support.text_tables import Table, number
from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report.names import METRIC_NAMES, counted, dataset_title, family_title, in_a_sentence, in_words, metrics_of
from pulab.report.notes import notes
from pulab.report.paired import holm, p_value, spelled
from pulab.report.ranking import priors
from pulab.report.ranking.datasets import (
    ENDS,
    THE_TEST,
    Standings,
    by_dataset,
    intervals_note,
    sides,
    standings,
    with_rank_test,
)
from pulab.report.ranking.metrics import OF_THE_ORDER
from pulab.report.ranking.scores import compared_runs, mean_ranks
from pulab.report.remembering import remembered
from pulab.study.config.known import BUILT_IN
from pulab.study.config.sweep import OBSERVED
from pulab.study.storage.folders import RESULTS
from pulab.study.storage.results import Results

FOR_BIASED_LABELS = [name for name, spec in BUILT_IN.items() if spec.models_bias]
FEWEST_TO_CORRELATE = 4
FEWEST_TO_RESAMPLE = 5  # datasets; the resamples of fewer vary too little
RESAMPLES = 200
STRONG = 0.5  # a τ at which the two orders agree on three pairs of methods in four


class Reply(NamedTuple):
    name: str  # of its table
    sentence: str
    table: Table | None = None  # where there are runs to answer from


def answers(results: Results) -> list[Reply]:
    observed = _with_labelling(results, OBSERVED)
    if not observed:
        return []
    return [_transfer(results), _repair(observed), _estimates(observed, [results, *_compared(results)])]


@remembered
def study_with(results: Results, labelling: str) -> Results | None:
    """The runs with this labelling, of this study or else of the first of `compare_with` that has any."""
    own = _with_labelling(results, labelling)
    return own or next(filter(None, (_with_labelling(study, labelling) for study in _compared(results))), None)


def _with_labelling(results: Results, labelling: str) -> Results | None:
    """Return the results with this labelling, at the first setting that has it."""
    runs = results.runs[results.runs["labelling"] == labelling]
    return replace(results, runs=runs).at(runs["setting"].iloc[0]) if len(runs) else None


@remembered
def _compared(results: Results) -> list[Results]:
    """Read the studies of `compare_with` that exist. A record is preferred, since results/ may hold only a part."""
    studies: list[Results] = []
    for name in results.config.get("compare_with", ()):
        found = [folder for folder in (RECORDS / name, RESULTS / name) if (folder / "study.json").is_file()]
        studies += map(Results.read, found[:1])
    return studies


class Agreement(NamedTuple):
    """Between the methods' order under natural labels and under random ones."""

    scenario: str
    metric: str
    leader: str  # under random labels,
    place: str  # and where it stands under natural ones
    tau: float
    lower: float
    upper: float

    @property
    def spelled(self) -> str:
        tau, lower, upper = map(number, (self.tau, self.lower, self.upper))
        return f"{tau} ({lower} to {upper})" if lower else tau


@remembered
def _agreements(results: Results) -> list[Agreement]:
    observed, simulated = study_with(results, OBSERVED), study_with(results, "random")
    found = []
    for metric, here, there in _pairs(observed, simulated) if observed and simulated else ():
        methods = here.ranks.index.intersection(there.ranks.index)
        if len(methods) < FEWEST_TO_CORRELATE:
            continue
        means = here.means.loc[methods], there.means.loc[methods]
        natural, drawn = map(mean_ranks, means)
        leader = str(drawn.idxmin())
        place = natural.round(9).rank(method="min")[leader]
        found.append(Agreement(here.scenario, metric, leader, f"{place:.0f} of {len(methods)}", *kendalls_tau(*means)))
    return found


def order_verdict(results: Results) -> str:
    """Say whether the order by AUC under simulated labels predicts that under natural ones, if both are known."""
    return " ".join(
        f"On {SCENARIO_NAMES[found.scenario]} data, the order under simulated labels {_strength(found)} the order "
        f"under natural ones: Kendall's τ by AUC is {found.spelled}."
        for found in _agreements(results)
        if found.metric == "auc" and found.spelled
    )


def _strength(found: Agreement) -> str:
    if found.lower >= STRONG:
        return "predicts"
    return "partly predicts" if found.lower > 0 else "is not shown to predict"


def _transfer(results: Results) -> Reply:
    question = "Does the order under simulated labels predict the order under natural ones?"
    agreements = _agreements(results)
    if not agreements:
        needs = f"{FEWEST_TO_CORRELATE} of these methods under random labels, here or in a study of 'compare_with'"
        return Reply("transfer", f"{question} That needs {needs}.")
    rows = [[it.scenario, METRIC_NAMES[it.metric], it.leader, it.place, it.spelled] for it in agreements]
    said = (
        f"{it.spelled or 'undefined'} by {in_a_sentence(it.metric)} on {SCENARIO_NAMES[it.scenario]} data"
        for it in agreements
    )
    caption = (
        "Kendall's τ between the methods' mean ranks under natural labels and under random ones: 1 is the same order, "
        "and 0 no relation. The datasets differ too, so it cannot say that the labels are the cause. In brackets, "
        f"95% intervals from {RESAMPLES} resamples of the datasets on both sides, where each has "
        f"{FEWEST_TO_RESAMPLE} or more.{notes(results)}"
    )
    table = Table(caption, ["Data", "Metric", "Best under random labels", "Its place here", "τ"], rows, 3, True)
    return Reply("transfer", f"{question} Kendall's τ is {in_words(said)}.", table)


def _pairs(observed: Results, simulated: Results) -> Iterator[tuple[str, Standings, Standings]]:
    for metric in (name for name in OF_THE_ORDER if name in metrics_of(simulated)):
        theirs = {contest.scenario: contest for contest in standings(simulated, metric)}
        ours = (contest for contest in standings(observed, metric) if contest.scenario in theirs)
        yield from ((metric, contest, theirs[contest.scenario]) for contest in ours)


def kendalls_tau(first: pd.DataFrame, second: pd.DataFrame) -> tuple[float, float, float]:
    """Return Kendall's τ between the mean ranks of two tables of methods by datasets, with its interval."""
    ranks = [means.round(9).rank(ascending=False, na_option="bottom").to_numpy() for means in (first, second)]
    tau = stats.kendalltau(*(part.mean(axis=1) for part in ranks)).statistic
    if np.isnan(tau) or min(part.shape[1] for part in ranks) < FEWEST_TO_RESAMPLE:
        return tau, np.nan, np.nan
    rng = np.random.default_rng(0)
    resampled = [
        stats.kendalltau(*(rng.choice(part, part.shape[1], axis=1).mean(axis=1) for part in ranks)).statistic
        for _ in range(RESAMPLES)
    ]
    return tau, *np.nanquantile(resampled, [0.025, 0.975])


def _repair(observed: Results) -> Reply:
    question = "Do the methods for biased labels help?"
    names = observed.method_names
    methods = [family_title(observed, name) for name in FOR_BIASED_LABELS if name in names]
    if not (methods and "nnpu" in names):
        return Reply("repair", f"{question} That needs nnpu, and one of {', '.join(FOR_BIASED_LABELS)}.")
    nnpu = family_title(observed, "nnpu")
    rows = []
    clear: dict[bool, list[str]] = {True: [], False: []}  # by whether it is above
    for metric in OF_THE_ORDER:
        means = by_dataset(compared_runs(observed, metric), ["family"]).reindex([*methods, nnpu])
        gains = with_rank_test(means.loc[methods] - means.loc[nnpu])
        gains["p_holm"] = holm(gains["p"])
        for method, side in sides(gains).items():
            gain = gains.loc[method]
            rows.append([METRIC_NAMES[metric], method, spelled(*gain[ENDS]), p_value(gain["p_holm"])])
            if side:
                clear[side > 0].append(f"{method} by {in_a_sentence(metric)}")
    datasets = counted(means.shape[1], "independent dataset")
    caption = (
        f"Points above nnPU, which takes the labels for random, on {datasets} with natural labels. "
        f"{intervals_note(observed)} p is that of {THE_TEST} within each metric.{notes(observed)}"
    )
    sentence = (
        f"{question} Significantly better than nnPU over {datasets}: {in_words(clear[True])}. "
        f"Significantly worse: {in_words(clear[False])}."
    )
    return Reply("repair", sentence, Table(caption, ["Metric", "Method", "Above nnPU", "p (Holm)"], rows, 2, True))


def _estimates(observed: Results, studies: list[Results]) -> Reply:
    question = "How far off is each estimator of the prior?"
    runs = pd.concat(map(priors.errors, studies))
    runs = runs[(runs["labelling"] == OBSERVED) & runs["dataset"].isin(observed.runs["dataset"])]
    if runs.empty:
        return Reply("estimates", f"{question} That needs a 'given_prior' that is estimated, and a complete truth.")
    runs = runs.drop_duplicates(["dataset", "scenario", "given_prior", "seed"])
    estimators = list(runs["given_prior"].unique())
    rows = []
    said = []
    for (scenario, name), part in runs.groupby(["scenario", "dataset"], sort=False):
        title = dataset_title(observed, str(name))
        errors = part.groupby("given_prior")["error"].mean().reindex(estimators)
        truth = number(100 * part["prior"].mean(), 1)
        rows.append([scenario, title, truth, *(number(error, 1) for error in errors)])
        span = " to ".join(dict.fromkeys(number(error, 1) for error in (errors.min(), errors.max())))
        said += [f"{span} on {title}"] * bool(span)
    caption = (
        "The true prior in percent, and each estimator's absolute error in points, as a mean over the seeds. The truth "
        "is the share among the training rows whose class is known or, if there are none, among the test rows. "
        "Datasets whose truth is not complete are left out."
    )
    table = Table(caption, ["Data", "Dataset", "Truth", *estimators], rows, 2, True)
    return Reply("estimates", f"{question} The absolute errors, in points, are {in_words(said, 'unknown')}.", table)
