"""The test over datasets, its power and its controls, and the advice that is drawn from them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from test_leaderboard import NAMES, TWELVE, study

from pulab._support.resources import RECORDS
from pulab.report import leaderboard
from pulab.report.advice import advice
from pulab.report.headlines import headlines
from pulab.report.ranking import datasets, natural, priors
from pulab.report.ranking.controls import controls
from pulab.report.ranking.signed_ranks import detectable_effect, fewest_datasets, signed_rank_test
from pulab.report.ranking.trials import by_trials
from pulab.study.storage.results import Results, trials_table
from pulab.study.storage.row import RUN

RNG = np.random.default_rng(1)


def with_gains(**gains):
    """A study of nnPU and of methods that are this many points above it on each dataset."""
    scores = 70 + np.array([np.zeros(len(next(iter(gains.values())))), *gains.values()])
    return study(scores[:, :, None], ["nnpu", *gains])


@pytest.mark.parametrize("count", [2, 7, 42])
def test_the_p_value_is_scipys_exact_one(count):
    for gains in RNG.normal(0.3, 1, (5, count)):
        assert signed_rank_test(gains)[0] == pytest.approx(stats.wilcoxon(gains, method="exact").pvalue)


def test_with_ties_and_zeros_the_p_value_is_that_of_all_changes_of_sign():
    gains = np.array([0, 1, 1, -1, 2, 2, 3, -4, 5, 5.0])
    expected = stats.wilcoxon(gains, method=stats.PermutationMethod(n_resamples=np.inf)).pvalue
    assert signed_rank_test(gains) == (pytest.approx(expected), 1) and signed_rank_test(-gains)[1] == -1
    assert np.isnan([signed_rank_test(np.array(gains)) for gains in ([0.0, 0], [1.0], [1, 2, np.nan])]).all()


@pytest.mark.parametrize("count", [11, 42])
def test_the_detectable_effect_is_found_in_four_studies_of_five(count):
    studies = RNG.normal(detectable_effect(count, 0.002), 1, (1500, count))
    assert (stats.wilcoxon(studies, axis=1, method="exact").pvalue < 0.002).mean() == pytest.approx(0.8, abs=0.035)


@pytest.mark.parametrize("level", [0.05, 0.05 / 24, 1 / 16])
def test_too_few_datasets_can_detect_nothing(level):
    count = fewest_datasets(level)
    assert stats.wilcoxon(np.arange(1, count + 1)).pvalue < level <= stats.wilcoxon(np.arange(1, count)).pvalue
    assert detectable_effect(count, level) < detectable_effect(count - 1, level) == np.inf


def test_many_small_wins_and_one_collapse_are_no_gain():
    ss, _ = datasets.standings(with_gains(upu=[*np.linspace(0.1, 0.2, 19), -40]))
    assert ss.gains.loc["uPU", "p_holm"] < 0.01 and ss.clearly(1) == ss.clearly(-1) == []


def test_a_submitted_method_does_not_pay_for_the_others_nor_they_for_it():
    others = dict(zip(["upu", "vpu", "pan"], RNG.normal(size=(3, 7)), strict=True))
    built_in, submitted = (with_gains(**others, lbe=np.arange(1, 8)) for _ in range(2))
    submitted.configs["made_up"]["titles"] = {"lbe": "Mine"}
    (crowded, _), (own, _), (without, _) = map(datasets.standings, (built_in, submitted, with_gains(**others)))
    assert (crowded.gains.loc["LBE", "p_holm"], crowded.clearly(1)) == (4 / 64, [])
    assert (own.gains.loc["Mine", "p_holm"], own.clearly(1)) == (1 / 64, ["Mine"])
    assert own.gains["p_holm"].drop("Mine").equals(without.gains["p_holm"])


def test_the_findings_give_a_submitted_methods_place_and_gain():
    results = with_gains(upu=[3, 3], lbe=[-1, -1])
    assert "LBE" not in " ".join(headlines(results))
    results = with_gains(upu=[3, 3], lbe=[-1, -1])
    results.configs["made_up"]["titles"] = {"lbe": "Mine"}
    assert "Mine is in place 3, and 1.0 points below nnPU" in headlines(results)[0]


def test_the_datasets_of_one_unit_count_as_one():
    by_region = np.array([1.0, 2, 4])
    results = with_gains(upu=by_region.repeat(4) + np.tile([-0.3, -0.1, 0.1, 0.3], 3), vpu=np.zeros(12))
    assert datasets.standings(replace(results))[0].clearly(1) == ["uPU"]
    for name, dataset in results.datasets.items():
        dataset["unit"] = "ABC"[int(name) // 4]
    ss, _ = datasets.standings(results)
    expected = [*stats.ttest_1samp(by_region, 0).confidence_interval(), 0.25]
    assert ss.gains.loc["uPU", ["lower", "upper", "p"]].tolist() == pytest.approx(expected) and not ss.clearly(1)
    said = advice(results)["What the test can detect"]
    assert "no gain can be significant on 3 datasets: that takes 7" in said and "the 4 of A, 4 of B and 4 of C" in said
    assert "3 datasets (related ones count as one)" in dict(leaderboard.tables(results))["standings"].caption


def with_controls(oracle, reseeded):
    results = with_gains(upu=RNG.normal(size=len(oracle)), oracle=oracle, nnpu_reseeded=reseeded)
    runs = results.runs[results.runs["method"] != "oracle_cc"].replace({"method": {"oracle_ss": "oracle"}})
    return replace(results, runs=runs.query("scenario == 'ss'"))


def test_the_controls_pass_where_the_oracle_is_found_and_other_seeds_are_not():
    results = with_controls(np.arange(1, 13), [1, -1] * 6)
    assert [(control.title, control.passes) for control in controls(results)] == [
        ("Oracle", True),
        ("Reseeded nnPU", True),
    ]
    assert controls(results)[0].p_holm == 2 * 2 / 2**12  # as a second method beside uPU
    assert sorted(datasets.standings(results)[0].ranks.index) == ["nnPU", "uPU"]
    assert advice(results)["Controls"].startswith("As it should, the test finds Oracle better")


def test_a_control_that_fails_is_told():
    results = with_controls([3, -1] * 6, np.arange(1, 13))
    said = advice(results)["Controls"]
    assert "Oracle should be better, but" in said and "Reseeded nnPU should be not significantly different, but" in said
    assert [row[-1] for row in dict(leaderboard.tables(results))["controls"].rows] == ["failed"] * 2


def test_on_too_few_datasets_a_control_neither_passes_nor_fails():
    results = with_controls([1, 2, 3, 4, 5], [1, 2, 3, 4, 5])  # five wins of five have p = 2 / 32
    assert [row[-1] for row in dict(leaderboard.tables(results))["controls"].rows] == ["too few datasets"] * 2
    assert "Controls" not in advice(results)


def test_the_oracle_is_tested_on_the_datasets_that_have_true_classes_to_train_on():
    results = with_controls(np.arange(1, 13), [1, -1] * 6)
    oracle, _ = controls(replace(results, runs=results.runs.query("method != 'oracle' or dataset != '11'")))
    assert (oracle.datasets, oracle.passes) == (11, True) and oracle.gain.startswith("6.0 (")


def test_the_advice_names_what_is_better_what_is_ruled_out_and_what_can_be_detected():
    noise = np.linspace(-1, 1, 12)
    said = advice(with_gains(upu=3 + noise, vpu=noise / 2, pan=4 * noise, lbe=noise - 5))
    lower, upper = stats.ttest_1samp(3 + noise, 0).confidence_interval()
    better = f"uPU by 3.0 ({lower:.1f} to {upper:.1f}) points; 1 method is worse, and 2 undecided."
    assert said["Better than nnPU in accuracy"].endswith(better)
    assert said["Gains that are ruled out"].endswith("for 2 of 4 methods, but not for uPU and PAN.")
    gain = detectable_effect(12, 0.05 / 4) * noise.std(ddof=1)
    assert f"a gain of {gain:.1f} points with 80% power" in said["What the test can detect"]
    assert "Controls" not in said and not advice(with_gains(upu=[1]))


def test_each_kind_of_task_gets_its_own_pick(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    observed = study(TWELVE[[0, 2, 1, 3]], frequencies=(0,))
    observed.runs["labelling"] = "observed"
    observed.write("results/observed")
    results = study(np.full((5, 6, 1), 70.0), [*NAMES, "classifier"], frequencies=(0.1, 0.7))
    results.configs["made_up"]["compare_with"] = ["observed"]
    for name in "45":
        results.datasets[name]["kind"] = "text"
    runs = results.runs.assign(name=results.runs["method"].str[:-3])
    for where, points in {
        "name == 'upu' and dataset < '4' and c == 0.7": 6,
        "name == 'pan' and c == 0.1": 2,
        "name == 'classifier' and dataset >= '4' and c == 0.7": 8,
    }.items():
        results.runs.loc[runs.eval(where), "accuracy"] += points / 100
    picks = advice(results)["Which method to pick"]
    assert "For tables: uPU, 3.0 points of accuracy above nnPU (4 datasets)." in picks
    assert "images: PUClassifier, 4.0 points of accuracy above nnPU, or as a single method PAN, 1.0 points" in picks
    assert "For few labels (c = 0.1): PAN, 2.0 points" in picks and "For natural labels: VPU, " in picks


@pytest.mark.parametrize(
    "order, verdict", [([0, 1, 2, 3], "labels predicts"), ([0, 3, 2, 1], "is not shown to predict")]
)
def test_it_says_whether_the_simulated_order_predicts_the_natural_one(order, verdict):
    simulated, observed = study(TWELVE), study(TWELVE[order], frequencies=(0,))
    runs = pd.concat([simulated.runs, observed.runs.assign(labelling="observed", setting="observed")])
    assert verdict in natural.order_verdict(replace(simulated, runs=runs))


def test_an_estimate_of_the_prior_is_judged_only_where_the_truth_is_complete():
    results = study()
    results.datasets["2"]["complete_truth"] = False
    errors = priors.errors(replace(results, runs=results.runs.assign(given_prior="km2")))
    assert "".join(errors["dataset"].unique()) == "01345"


def test_after_each_trial_the_accuracy_is_that_of_the_best_one_so_far_by_the_rule():
    results = study()
    trials = [(0.6, 0.70, ""), (0.5, 0.99, ""), (0.8, 0.75, ""), (np.nan, np.nan, ""), (0.8, 0.72, "pu_auc")]
    rows = (
        name | {"trial": trial, "pu_auc_merit": merit, "pu_auc_test": test, "chosen_by": chosen}
        for name in results.runs[RUN].drop_duplicates().to_dict("records")
        for trial, (merit, test, chosen) in enumerate(trials, 1)
    )
    results = replace(results, runs=results.runs.assign(selection="pu_auc 5"), trials=trials_table(rows))
    assert by_trials(results)["", "ss"].loc["PAN", "0"].tolist() == pytest.approx([70, 70, 75, 75, 72])
    panel, _ = leaderboard.figures(results)["trials"]().axes
    assert [line.get_ydata()[2] for line in panel.lines] == pytest.approx([75] * 4)


def test_after_all_trials_the_accuracy_is_the_recorded_one():
    results = Results.read(RECORDS / "biased")
    for contest in datasets.standings(results):
        last = by_trials(results)[contest.setting, contest.scenario].xs(3, level="trial")
        np.testing.assert_allclose(last, contest.means.loc[last.index, last.columns], atol=0.005)
