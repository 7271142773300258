import doctest
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

from pulab import sample_pu
from pulab.core import scenarios

PRIOR = 0.3
Y = (np.arange(100_000) < 100_000 * PRIOR).astype(int)


@pytest.mark.parametrize("c", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("scenario", ["ss", "cc"])
def test_shares(scenario, c):
    rows, s = sample_pu(Y, scenario=scenario, c=c, random_state=0)
    y = Y[rows]
    among_unlabeled = (PRIOR - PRIOR * c) / (1 - PRIOR * c) if scenario == "ss" else PRIOR
    assert s[y == 1].mean() == pytest.approx(c, abs=0.01)
    assert y[s == 0].mean() == pytest.approx(among_unlabeled, abs=0.01)
    assert y.mean() == pytest.approx(PRIOR if scenario == "ss" else PRIOR / (1 - c + c * PRIOR), abs=0.01)
    assert scenarios.unlabeled_positive_share(PRIOR, c, scenario) == pytest.approx(among_unlabeled)


@pytest.mark.parametrize("c, sizes", [(0.5, [334, 667]), (0.9, [819, 182]), (0.4, [250, 750])])
def test_case_control_sizes_are_the_papers_rounded_up(c, sizes):
    _, s = sample_pu([0, 1] * 500, scenario="cc", c=c, random_state=0)
    assert [s.sum(), (s == 0).sum()] == sizes


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.booleans(), min_size=1).filter(any), st.sampled_from(["ss", "cc"]), st.floats(0.01, 0.99))
def test_only_positives_are_labeled_and_the_size_is_kept(y, scenario, c):
    rows, s = sample_pu(y, scenario=scenario, c=c, random_state=0)
    assert np.array(y)[rows[s == 1]].all()
    if scenario == "ss":
        assert rows.tolist() == list(range(len(y)))
    else:
        assert len(y) <= len(rows) <= len(y) + 1


def test_a_smaller_single_sample_is_drawn_from_all_rows_without_replacement():
    rows, _ = sample_pu(Y, scenario="ss", c=0.5, n=5000, random_state=0)
    assert len(set(rows)) == 5000
    assert Y[rows].mean() == pytest.approx(PRIOR, abs=0.03)


def test_label_codings_agree():
    draws = [sample_pu(y, scenario="cc", c=0.5, random_state=1) for y in (Y, 2 * Y - 1, Y == 1, Y * 1.0)]
    assert all(np.array_equal(draw, draws[0]) for draw in draws)


@pytest.mark.parametrize(
    "y, arguments, message",
    [
        ([0, 1], {"scenario": "xx", "c": 0.5}, "scenario must be"),
        ([0, 1], {"scenario": "ss", "c": 0}, r"c must be in \(0, 1\]"),
        ([0, 1], {"scenario": "cc", "c": 1}, "no unlabeled rows"),
        ([0, 1], {"scenario": "ss", "c": 1, "n": 3}, "at most the 2 rows"),
        ([0, 1, 2], {"scenario": "ss", "c": 0.5}, "found 0, 1, 2"),
        ([-1, 0, 1], {"scenario": "ss", "c": 0.5}, "found -1, 0, 1"),
        ([0, 0], {"scenario": "ss", "c": 0.5}, "no positive row"),
        ([[0, 1]], {"scenario": "ss", "c": 0.5}, "one dimension"),
    ],
)
def test_bad_arguments_are_named(y, arguments, message):
    with pytest.raises(ValueError, match=message):
        sample_pu(y, **arguments)


def test_the_docstring_example_runs():
    failed, attempted = doctest.testmod(scenarios)
    assert attempted and not failed


def test_no_other_module_branches_on_the_scenario():
    branch = re.compile(r"""[=!]= ["'](ss|cc)["']""")
    files = [file for file in (ROOT / "src/pulab").rglob("*.py") if branch.search(file.read_text(encoding="utf-8"))]
    # The others choose which scenario to show, or check a config.
    computing = {file.name for file in files if not {"report", "config"} & {*file.parts}}
    assert computing == {"scenarios.py"}


@pytest.mark.parametrize("scenario", ["ss", "cc"])
def test_the_chance_of_a_label_is_that_of_a_simulation(scenario):
    rng = np.random.default_rng(0)
    p = rng.choice([0.1, 0.8], 400_000)
    rows, s = sample_pu(rng.random(len(p)) < p, scenario=scenario, c=0.6, random_state=rng)
    observed = [s[p[rows] == level].mean() for level in (0.1, 0.8)]
    assert observed == pytest.approx(scenarios.label_probability(np.array([0.1, 0.8]), 0.6, scenario), abs=0.005)
