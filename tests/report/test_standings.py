"""Several metrics, systems, ratings, natural labels, sweeps and a method's curves, on results that are made up."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from test_leaderboard import NAMES, SCORES, TITLES, TWELVE, study

from pulab.report import leaderboard
from pulab.report.figures import curves, sweeps
from pulab.report.ranking import datasets, natural
from pulab.report.ranking.main_table import main_tables
from pulab.report.ranking.ratings import ratings


def rows_of(results, name):
    return by_stubs(next(table for found, table in leaderboard.tables(results) if found == name))


def by_stubs(table):
    return {tuple(row[: table.stubs]): row[table.stubs :] for row in table.rows}


def shifted(results, method, metric, points):
    results.runs.loc[results.runs["method"].str.startswith(method), metric] += points / 100
    return results


@pytest.mark.parametrize("count", [1, 2])
def test_a_caption_promises_intervals_only_where_the_table_has_them(count):
    table = dict(leaderboard.tables(study(SCORES[:, :count])))["standings"]
    has_intervals = any(" to " in cell for row in table.rows for cell in row)
    assert ("In brackets" in table.caption) == has_intervals == (count > 1)


def test_the_findings_lead_with_what_holds_under_every_metric_and_then_disagree():
    results = shifted(study(TWELVE), "upu", "f1", -6)
    results.runs["accuracy_at_prior"] = results.runs["f1_at_prior"] = results.runs["accuracy"]
    alike, _, unlike, spans, *_ = leaderboard.findings(shifted(results, "pan", "accuracy_at_prior", 9))
    assert alike.endswith(
        "under accuracy, F1 and AUC alike: no method has the best mean rank; VPU and PAN are significantly worse "
        "than nnPU."
    )
    assert "uPU is 1st by accuracy, 3rd by F1 and 1st by AUC" in unlike
    assert "uPU is significantly better than nnPU only by accuracy and AUC" in unlike
    means = SCORES.mean(axis=(1, 2))
    cut = means + np.array([0, 0, 0, 9])
    assert f"span {np.ptp(means):.1f} points at their own thresholds, and {np.ptp(cut):.1f} at the prior's" in spans
    ranks = stats.rankdata(-SCORES.mean(2) - np.array([0, 0, 0, 9])[:, None], axis=0).mean(1)
    assert [rows_of(results, "metrics")["ss", "PAN"][i] for i in (0, 3)] == ["4.0", f"{ranks[3]:.1f}"]


def test_a_system_moves_no_methods_rank_and_is_judged_where_it_was_not_developed():
    best = SCORES[0] + 5 + np.arange(6)[:, None]
    results = study(np.concatenate([SCORES, best[None]]), [*NAMES, "classifier"])
    results.configs["made_up"]["developed_on"] = {"classifier": ["4", "5"]}
    (ss, _), (alone, _) = datasets.standings(results), datasets.standings(study())
    assert ss.ranks.equals(alone.ranks) and ss.order[-1] == "PUClassifier"
    assert ss.gains["p_holm"].drop("PUClassifier").equals(alone.gains["p_holm"])
    lower, upper = stats.ttest_1samp([5, 6, 7, 8], 0).confidence_interval()
    assert rows_of(results, "systems")["ss", "PUClassifier"][2:] == ["2", f"6.5 ({lower:.1f} to {upper:.1f})"]
    table = dict(main_tables(results, "accuracy"))["accuracy_ss_0.5"]
    assert ["°" in cell for cell in table.rows[-1][1:-1]] == [False] * 4 + [True] * 2
    assert table.rows[-1][-1] == "" and 4 not in dict(table.bold)


def games(scores):
    """`scores` by method, dataset and seed."""
    index = pd.MultiIndex.from_product(map(range, scores.shape), names=["family", "dataset", "seed"])
    return pd.Series(scores.ravel(), index, name="score").reset_index().assign(c=0.5, unit=lambda runs: runs["dataset"])


def test_ratings_recover_the_strengths_that_made_the_games():
    """With Gumbel noise, the chance to win is Bradley and Terry's."""
    elo = np.array([200, 0, -50, -150])
    scores = elo[:, None, None] * np.log(10) / 400 + np.random.default_rng(0).gumbel(size=(4, 20, 200))
    rated = ratings(games(scores)).sort_index()
    assert rated["elo"].tolist() == pytest.approx(1000 + elo, abs=12)
    wins = (scores[:, None] > scores[None]).mean(axis=(2, 3)).sum(axis=1) / 3
    assert rated["win_rate"].tolist() == pytest.approx(100 * wins)
    assert (rated["elo_upper"] - rated["elo_lower"]).between(5, 30).all()


def test_more_seeds_of_the_same_datasets_do_not_narrow_a_ratings_interval():
    by_dataset = np.random.default_rng(0).normal(size=(3, 8, 1))
    few, many = (ratings(games(by_dataset.repeat(seeds, axis=2))) for seeds in (1, 50))
    pd.testing.assert_frame_equal(few, many)
    assert (few["win_rate_upper"] - few["win_rate_lower"]).max() > 20


@pytest.mark.parametrize("count", [3, 4, 12])
def test_a_ratings_interval_covers_the_value_on_all_datasets(count):
    rng = np.random.default_rng(0)
    scores = np.linspace(0, 2, 5)[:, None, None] + rng.normal(size=(5, 300, 1)) + rng.normal(0, 0.5, (5, 300, 4))
    truth = ratings(games(scores)).sort_index()
    studies = [ratings(games(scores[:, rng.integers(300, size=count)])).sort_index() for _ in range(25)]
    for measure in ("win_rate", "elo"):
        covers = [truth[measure].between(rated[f"{measure}_lower"], rated[f"{measure}_upper"]) for rated in studies]
        assert np.mean(covers) >= 0.93


def test_two_datasets_give_a_rating_no_interval():
    assert ratings(games(SCORES[:, :2]))[["elo_lower", "win_rate_upper"]].isna().all(axis=None)


def test_a_method_that_always_fails_has_a_finite_rating():
    rated = ratings(games(np.array([[[1.0]], [[1.0]], [[np.nan]]])))
    assert rated["win_rate"].tolist() == [75, 75, 0] and np.isfinite(rated["elo"]).all()


def test_the_three_questions_of_natural_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["nnpu", "lbe", "sar_em", "pan"]
    simulated, observed = study(TWELVE, names), study(TWELVE[[0, 3, 1, 2]], names, frequencies=(0,))
    for results in (simulated, observed):
        results.runs["average_precision"] = results.runs["auc"]
    observed.runs["labelling"] = "observed"
    observed.configs["made_up"]["compare_with"] = ["drawn", "estimated"]
    assert ["That needs" in answer.sentence for answer in natural.answers(observed)] == [True, False, True]

    simulated.write("results/drawn")
    used = 0.5 + np.where(observed.runs["seed"] == 0, -0.1, 0.05)
    replace(observed, runs=observed.runs.assign(given_prior="km2", used_prior=used)).write("results/estimated")
    ranks = stats.rankdata(-SCORES.mean(2), axis=0).mean(1)
    observed = replace(observed)  # which has not yet looked for the other studies
    answers = natural.answers(observed)
    transfer, repair, estimates = (by_stubs(answer.table) for answer in answers)
    place, tau = transfer["ss", "AUC", "LBE"]
    assert tau.startswith(f"{stats.kendalltau(ranks, ranks[[0, 3, 1, 2]]).statistic:.2f} (")
    assert place == "4 of 4"
    lower, upper = stats.ttest_rel(TWELVE[1].mean(1), TWELVE[0].mean(1)).confidence_interval()
    assert repair["AUC", "SAR-EM"][0].endswith(f"({lower:.1f} to {upper:.1f})")
    assert estimates["cc", "0"] == ["50.0", "6.0"]
    said = " ".join(leaderboard.findings(observed))
    assert "under AUC and average precision alike" in said and "Significantly worse: LBE by AUC and LBE by" in said


def swept(points):
    """By setting, the points that every method gains."""
    results = study()
    runs = (
        results.runs.assign(setting=name, accuracy=results.runs["accuracy"] + p / 100) for name, p in points.items()
    )
    return replace(results, runs=pd.concat(runs, ignore_index=True))


@pytest.mark.parametrize(
    "key, texts, values",
    [
        ("given_prior", ["x1.5", "true", "x0.5"], [1.5, 1, 0.5]),
        ("vpu.alpha", ["0.1", "0.001", "1e-05"], [0.1, 1e-3, 1e-5]),
    ],
)
def test_a_numeric_sweep_is_one_line_for_each_method(key, texts, values):
    results = swept({**{f"{key}={text}": -i for i, text in enumerate(texts)}, "labelling=hard": 9, "width=3": 9})
    (name,) = (name for name in leaderboard.figures(results) if name.startswith("sweep"))
    (axis,) = sweeps.numeric_axes(results)
    ss, _ = sweeps.lines(results, axis).axes
    assert "." not in name and ss.get_xscale() == ("linear" if key == "given_prior" else "log")
    assert [line.get_label() for line in ss.lines] == TITLES
    for line, own in zip(ss.lines, SCORES, strict=True):
        assert list(line.get_xdata()) == values[::-1]
        assert line.get_ydata() == pytest.approx(own.mean() - np.array([2, 1, 0]))


def test_a_methods_own_curves_are_drawn():
    results = study()
    assert not curves.own_curves_by_epoch(results).axes
    noted = results.curves
    noted["pull"] = (noted["epoch"] + noted["seed"]).where(noted["method"] == "vpu_ss")
    (panel,) = curves.own_curves_by_epoch(results).axes
    assert panel.get_title() == "pull, 0" and [list(line.get_ydata()) for line in panel.lines] == [[3, 4]]
