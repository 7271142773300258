import doctest
import math
import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.feature_selection import SelectFdr, SelectKBest
from sklearn.metrics import mutual_info_score

from pulab import sample_pu
from pulab.errors import InputError
from pulab.inference import (
    ApproximationWarning,
    Beta,
    g_scores,
    g_test,
    gtest,
    labels_needed,
    planning,
    power,
    sample_size,
    screen,
    screening,
)
from pulab.inference.simulation import Population
from pulab.report.papers.hypothesis_testing import tables, write_all

pytestmark = pytest.mark.filterwarnings("ignore::pulab.inference.ApproximationWarning")
TEST = {"df": 9, "alpha": 0.01}
SS = {"prior": 0.2, "scenario": "ss", **TEST}


def section_5(n, noise, rng, prior=0.2):
    """The paper's generator, row by row."""
    y = rng.random(n) < prior
    return np.where(rng.random(n) < noise, rng.integers(10, size=n), rng.integers(5, size=n) + 5 * y), y


# The published numbers


@pytest.mark.parametrize(
    "table, published",
    [
        (tables.supervised_rows, "1830 204 74  2143 239 86  2613 291 105  3031 337 122  3890 433 156"),
        (tables.pu_rows, "8691 966 348  10179 1131 408  12409 1379 497  14395 1600 576  18474 2053 739"),
        (tables.labels, "420 51 19  484 59 22  578 72 26  658 83 31  814 106 39"),
    ],
)
def test_tables_1_and_2(table, published):
    assert [cell for row in table().rows for cell in row[1:]] == published.split()


def test_every_table_and_figure_is_written(tmp_path, monkeypatch):
    simulate = Population.rejection_rate
    monkeypatch.setattr(Population, "rejection_rate", lambda *arguments, **_: simulate(*arguments, repeats=100))
    write_all(tmp_path, tmp_path)
    assert {file.stem for file in tmp_path.glob("*.pdf")} == {*(f"figure{n}" for n in range(1, 11)), "wrong_scenario"}
    assert {file.stem for file in tmp_path.glob("*.tex")} == {"table1a", "table1b", "table2", "simulation"}


def test_the_captions():
    assert sample_size(information=0.053, power=0.99, **TEST) == 367
    assert sample_size(information=0.053, power=0.99, labeled_share=0.05, **SS) == 1743
    assert sample_size(information=0.04, power=0.99, labeled_share=0.05, **SS) == 2310
    assert labels_needed(information=0.02, power=0.95, n=1000, **SS) == 160
    assert labels_needed(information=0.053, power=0.99, n=1000, **SS) == 85


def test_the_generator_is_the_papers():
    x, y = section_5(400_000, 0.6, np.random.default_rng(0))
    np.testing.assert_allclose(Population(0.6).joint, pd.crosstab(y, x, normalize=True), atol=0.002)
    assert round(Population(0.6).information, 3) == 0.053


@pytest.mark.parametrize("scenario", ["ss", "cc"])
def test_the_simulated_tables_are_those_of_sampled_rows(scenario):
    x, y = section_5(400_000, 0.6, np.random.default_rng(0))
    rows, s = sample_pu(y, scenario=scenario, c=0.7, random_state=0)
    expected = Population(0.6).observed(s.mean(), scenario)
    np.testing.assert_allclose(pd.crosstab(s, x[rows], normalize=True), expected, atol=0.002)


@pytest.mark.parametrize("module", [gtest, planning])
def test_the_docstring_examples_run(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > failed == 0


# The test


@pytest.mark.parametrize(
    "form", [np.asarray, list, pd.Categorical, lambda x: pd.Series(x.astype(str)).replace("3", None)]
)
def test_the_statistic_is_scipys(form):
    x, s = section_5(300, 0.3, np.random.default_rng(0), prior=0.05)  # with empty cells
    ours, theirs = (
        g_test(form(x), s, permutations=0),
        stats.chi2_contingency(pd.crosstab(x, s), False, "log-likelihood"),
    )
    assert (ours.statistic, ours.df, ours.p_value) == pytest.approx((theirs.statistic, theirs.dof, theirs.pvalue))
    assert ours.information_xs == pytest.approx(mutual_info_score(x, s))
    assert ours.smallest_expected == pytest.approx(theirs.expected_freq.min())


def test_bins_are_quantiles():
    rng = np.random.default_rng(0)
    x, s = rng.lognormal(size=1000), rng.random(1000) < 0.3
    assert g_test(x, s, bins=5) == g_test(pd.qcut(x, 5, labels=False), s)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(1, 9), st.integers(1, 9)), min_size=2, max_size=4),
    st.integers(1, 9),
    st.booleans(),
)
def test_theorems_1_and_2(cells, tenths, is_independent):
    """On a whole population in which exactly c of every value's positives are labeled."""
    negatives, positives = 10 * np.array(cells).T
    positives = 2 * negatives if is_independent else positives
    labeled = positives * tenths // 10
    x = np.repeat(np.tile(np.arange(len(cells)), 3), np.concatenate([negatives, positives - labeled, labeled]))
    y, s = (
        np.repeat(pattern, [negatives.sum(), (positives - labeled).sum(), labeled.sum()])
        for pattern in ([0, 1, 1], [0, 0, 1])
    )
    with_class, with_label = mutual_info_score(x, y), g_test(x, s).information_xs
    if (negatives * positives.sum() == positives * negatives.sum()).all():
        assert max(with_class, with_label) < 1e-12
    else:
        assert with_class > with_label > 1e-12


def test_the_permutation_p_value_is_the_exact_one():
    x, s = [0] * 10 + [1] * 10, [1] * 5 + [0] * 5 + [1] + [0] * 9
    exact = stats.fisher_exact([[5, 5], [1, 9]]).pvalue  # with equal margins both order the tables alike
    assert g_test(x, s, permutations=100_000, random_state=0).p_value == pytest.approx(exact, abs=0.004)


@pytest.mark.filterwarnings("error")
def test_only_a_rough_answer_is_warned_of():
    x = np.arange(2000) % 10
    g_test(x, np.arange(2000) < 200)
    g_test(x, np.arange(2000) < 199)
    power(w=0.1, n=4000, labeled_share=0.05, **SS)
    with pytest.warns(ApproximationWarning, match="19.9"):
        g_test(x, np.arange(2000) < 199, permutations=0)
    for call in (
        lambda: power(w=0.1, n=1000, labeled_share=0.05, **SS),
        lambda: sample_size(w=0.3, labeled_share=0.05, **SS),
        lambda: labels_needed(w=0.3, n=5000, **SS),
        lambda: power(information=0.06, n=6000, labeled_share=0.08, **{**SS, "prior": 0.8}),
    ):
        with pytest.warns(ApproximationWarning):
            call()


# Power


@pytest.mark.parametrize("scenario", ["ss", "cc"])
@pytest.mark.parametrize(
    "n, share, prior", [(5000, 0.05, 0.2), (1700, 0.15, 0.2), (1000, 0.4, 0.5), (20_000, 0.1, 0.7)]
)
def test_level_and_power_hold_in_simulation(scenario, n, share, prior):
    assert Population(1, prior).rejection_rate(n, 0.01, share, scenario, repeats=50_000) == pytest.approx(
        0.01, abs=0.002
    )
    terms = {"n": n, "labeled_share": share, "prior": prior, "scenario": scenario, **TEST}
    for strength in (2, 6, 12):
        information = strength * prior / (1 - prior) / (n * share)
        population = Population.with_information(information, prior)
        assert population.smallest_expected(n, share, scenario) >= 20
        simulated = population.rejection_rate(n, 0.01, share, scenario)
        assert power(information=information, **terms) == pytest.approx(simulated, abs=0.03)


def test_the_other_scenarios_kappa_is_far_off():
    simulated = Population.with_information(0.004, 0.5).rejection_rate(3000, 0.01, 0.4, "cc")
    assert power(information=0.004, n=3000, prior=0.5, labeled_share=0.4, scenario="ss", **TEST) > simulated + 0.4


def test_the_level_drifts_at_small_counts():
    assert Population(1).rejection_rate(1000, 0.01, 0.05, repeats=100_000) == pytest.approx(0.015, abs=0.002)


@pytest.mark.parametrize("scenario, w, goal, df", list(product(["ss", "cc"], [0.05, 0.4], [0.3, 0.999], [1, 40])))
def test_a_size_is_the_smallest_that_reaches_the_power(scenario, w, goal, df):
    terms = {"w": w, "df": df, "alpha": 0.001, "prior": 0.3, "scenario": scenario}
    n = sample_size(power=goal, labeled_share=0.1, **terms)
    assert power(n=n - 1, labeled_share=0.1, **terms) < goal <= power(n=n, labeled_share=0.1, **terms)
    labels = labels_needed(power=goal, n=n, **terms)
    assert power(n=n, labeled_share=(labels - 1) / n, **terms) < goal <= power(n=n, labeled_share=labels / n, **terms)


def test_power_is_that_of_the_noncentral_chi_square():
    assert power(w=0.1, n=900, df=3) == pytest.approx(stats.ncx2.sf(stats.chi2.isf(0.05, 3), 3, 9))
    assert power(w=1, n=10**12, df=3) == 1


@pytest.mark.parametrize(
    "belief, reference", [(Beta(20, 80), stats.beta(20, 80)), ((0.1, 0.3), stats.uniform(0.1, 0.2))]
)
def test_an_uncertain_prior_gives_the_sizes_at_its_quantiles(belief, reference):
    for size, terms in ((sample_size, {"labeled_share": 0.05}), (labels_needed, {"n": 5000})):
        terms = {"w": 0.1, "scenario": "ss", **TEST, **terms}
        for q in (0.05, 0.5, 0.95):
            assert size(prior=belief, **terms).quantile(q) == pytest.approx(
                size(prior=reference.ppf(q), **terms), 0.003
            )
        assert size(prior=reference, **terms).median == size(prior=belief, **terms).median


def test_priors_that_cannot_be_are_counted():
    assert sample_size(w=0.1, labeled_share=0.1, prior=(0, 0.4), scenario="ss", **TEST).ruled_out == 0.25
    # In cc, a·(1 − a) ≤ 1/4 bounds the prior's odds by n / (4 · 2143) = 1.
    labels = labels_needed(w=0.1, n=4 * 2143, prior=(0.2, 0.6), scenario="cc", **TEST)
    assert (labels.unreachable, labels.quantile(0.9)) == (pytest.approx(0.25, abs=0.001), math.inf)


@pytest.mark.parametrize(
    "call, message",
    [
        (
            lambda: labels_needed(w=0.1, n=1830, **SS),
            "all 366 positives labeled it is 0.700. Ask for that power, or take about 2143",
        ),
        (lambda: labels_needed(w=0.1, n=1830, **{**SS, "scenario": "cc"}), "best share, labeled it is 0.700"),
        (lambda: sample_size(w=0.1, labeled_share=0.2, **SS), "'labeled_share' (0.2) must be below the prior (0.2)"),
        (lambda: sample_size(w=0.1, power=0.005, **TEST), "Ask for a power between 0.01 and 1"),
        (lambda: sample_size(w=0.1, power=80, **TEST), "'power' must lie between 0 and 1"),
        (lambda: sample_size(w=0.1, prior=0.2, labeled_share=0.1, **TEST), "scenario must be 'ss'"),
        (lambda: sample_size(w=0.1, scenario="ss", labeled_share=0.1, **TEST), "needs a prior"),
        (lambda: sample_size(w=0.1, **SS), "needs a 'labeled_share'"),
        (lambda: sample_size(w=0.1, information=0.1, **TEST), "either w or information"),
        (lambda: sample_size(w=0, **TEST), "w must be above 0"),
        (lambda: sample_size(information=0.6, labeled_share=0.1, **SS), "the class's entropy, 0.500 nats"),
        (lambda: sample_size(w=0.1, df=0), "df must be a whole number of at least 1"),
        (lambda: power(w=0.1, n=9, df=1, prior=(0.3, 0.1), labeled_share=0.1, scenario="cc"), "(low, high)"),
        (lambda: g_test([1, 1, 1], [0, 1, 0]), "x is constant"),
        (lambda: g_test([1, 2, 1], [0, 0, 0]), "s holds one class only: no row is labeled"),
        (lambda: g_test([1, 2, 1], [1, 1, 1]), "s holds one class only: no row is unlabeled"),
        (lambda: g_test([1, 2, 1], [0, 1, 2]), "found 0, 1, 2"),
        (lambda: g_test([1, 2], [0, 1, 0]), "a value for each of the 3 rows"),
    ],
)
def test_an_impossible_request_says_why(call, message):
    with pytest.raises(InputError, match=re.escape(message)):
        call()


# Screening


def test_q_values_are_benjamini_and_hochbergs():
    rng = np.random.default_rng(0)
    s = rng.random(2000) < 0.3
    found = screen(rng.normal(np.outer(s, np.linspace(0, 0.3, 12))), s).sort_values("p_value")
    scaled = found["p_value"].to_numpy() * 12 / np.arange(1, 13)
    np.testing.assert_allclose(found["q_value"], [scaled[rank:].min() for rank in range(12)])


@pytest.mark.parametrize("n, labels", [(3000, 300), (3000, 25)])
def test_unrelated_columns_have_valid_p_values(n, labels):
    rng = np.random.default_rng(0)
    columns = {f"normal{i}": rng.normal(size=n) for i in range(150)}
    columns |= {f"zipf{i}": pd.Categorical(rng.zipf(1.5, n)) for i in range(150)}
    found = screen(pd.DataFrame(columns), np.arange(n) < labels, fdr=0.1)
    assert (found["p_value"] < 0.1).mean() == pytest.approx(0.1, abs=0.045)
    assert not found["related"].any()


def test_screening_finds_each_kind_of_relation():
    rng, n = np.random.default_rng(0), 5000
    y = rng.random(n) < 0.3
    table = pd.DataFrame(
        {
            "spread": rng.normal(0, 1 + y),
            "mostly_zero": rng.random(n) * (rng.random(n) < 0.01 + 0.1 * y),
            "mostly_highest": -rng.random(n) * (rng.random(n) < 0.01 + 0.1 * y),
            "gaps": pd.array(rng.integers(1000, size=n), "Int64").copy(),
            "date": pd.to_datetime(rng.integers(400, size=n) + 100 * y, unit="D", utc=True),
            "town": np.where(y & (rng.random(n) < 0.2), "Oslo", rng.choice(list("abc"), n)),
            "noise": rng.normal(size=n),
            "constant": 1,
            "email": [f"user{i}" for i in range(n)],
        }
    )
    table.loc[y & (rng.random(n) < 0.2), "gaps"] = pd.NA
    found = screen(table, y & (rng.random(n) < 0.4)).loc[table.columns]
    assert found["related"].tolist() == [True] * 6 + [False] * 3
    assert found["df"].tolist() == [9, 1, 1, 10, 9, 3, 9, 0, 0]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_scikit_learns_selectors_take_the_scores(form):
    rng = np.random.default_rng(0)
    s = rng.random(20_000) < 0.3
    x = rng.normal(s[:, None] * [0, 1, 0, 2, 3])  # the p-values of all three underflow
    assert SelectKBest(g_scores, k=2).fit(form(x), s).get_support().tolist() == [0, 0, 0, 1, 1]
    assert SelectFdr(g_scores, alpha=0.01).fit(form(x), s).get_support().tolist() == [0, 1, 0, 1, 1]


def test_a_score_is_minus_log_p_where_p_underflows():
    # With df = 4, p = (1 + G/2) · exp(−G/2).
    assert screening._surprise(screening.Finding("x", 4000, 4)) == pytest.approx(2000 - math.log(2001))


def test_the_g_test_holds_its_level_at_small_counts():
    rng = np.random.default_rng(0)
    samples = [(rng.integers(10, size=100), rng.permutation(100) < 20) for _ in range(300)]
    by_default, by_chi_square = (
        np.mean([g_test(x, s, permutations=count).p_value <= 0.2 for x, s in samples]) for count in (None, 0)
    )
    assert by_default < 0.2 + 2 * 0.023 < by_chi_square
