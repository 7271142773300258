"""I(X;Y) from PU data and a prior, and plans from a pilot."""

import doctest
import json

import numpy as np
import pandas as pd
import pilots
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score

from pulab import InputError, sample_pu
from pulab.cli import main
from pulab.inference import g_test, pilot, pilot_effect, power, sample_size, screen
from pulab.inference.simulation import Population

pytestmark = pytest.mark.filterwarnings("ignore::pulab.inference.ApproximationWarning")
each_scenario = pytest.mark.parametrize("scenario", ["ss", "cc"])


def sample(scenario, rows, c=0.3, shift=1.0):
    """A feature of five values, the label indicator, and the feature's information about the class."""
    rng = np.random.default_rng(0)
    y = (np.arange(rows) < 0.3 * rows).astype(int)
    x = rng.normal(shift * y).round().clip(-2, 2)
    chosen, s = sample_pu(y, scenario=scenario, c=c, random_state=0)
    return x[chosen], s, mutual_info_score(x, y)


@each_scenario
def test_many_rows_give_the_information_of_the_true_classes(scenario):
    x, s, truth = sample(scenario, 400_000)
    assert g_test(x, s, prior=0.3, scenario=scenario).information_xy == pytest.approx(truth, rel=0.02)
    wrong = g_test(x, s, prior=0.3, scenario="cc" if scenario == "ss" else "ss")
    assert wrong.information_xy != pytest.approx(truth, rel=0.1)


def test_with_every_positive_labeled_it_is_the_mutual_information_adjusted_for_chance():
    x, s, _ = sample("ss", 100, c=1)
    rng = np.random.default_rng(0)
    by_chance = np.mean([mutual_info_score(x, rng.permutation(s)) for _ in range(500)])
    entropy = stats.entropy([0.3, 0.7])
    expected = entropy * (mutual_info_score(x, s) - by_chance) / (entropy - by_chance)
    assert by_chance > 0.015
    assert g_test(x, s, prior=0.3, scenario="ss").information_xy == pytest.approx(expected, abs=0.002)


@each_scenario
@pytest.mark.parametrize("information", [1e-9, 0.03])
def test_fifty_labels_leave_little_of_the_bias(scenario, information):
    bias_if_uncorrected = 9 / (2 * 1000 * 0.2)  # df / (2·N·κ)
    found = pilots.estimates(Population.with_information(information), 1000, 0.05, scenario, repeats=200)
    assert found.mean() == pytest.approx(information, abs=bias_if_uncorrected / 3)


def test_a_range_of_priors_gives_the_range_of_the_information():
    x, s, truth = sample("ss", 20_000)

    def at(prior):
        return g_test(x, s, prior=prior, scenario="ss").information_xy

    assert at((0.2, 0.4)) == (at(0.2), at(0.4)) and at(0.2) < truth < at(0.4)
    # No prior is below the labeled share, at which the class is the label.
    assert at((0.01, 0.4))[0] == pytest.approx(mutual_info_score(x, s), abs=2e-4)
    found = screen({"x": x, "same": 0 * x}, s, prior=(0.2, 0.4), scenario="ss")
    assert found[["information_xy_low", "information_xy_high"]].values.tolist() == [[at(0.2), at(0.4)], [0, 0]]
    assert g_test(x, s).information_xy is None and "information_xy" not in screen({"x": x}, s)


@pytest.mark.parametrize(
    "given, message",
    [
        ({"prior": 0.3}, "needs both"),
        ({"scenario": "ss"}, "needs both"),
        ({"prior": 0.02, "scenario": "ss"}, "below the labeled share"),
        *(({"prior": bad, "scenario": "cc"}, "between 0 and 1") for bad in (1.0, np.nan, "0.3", (0.4, 0.2), (0.1,))),
    ],
)
def test_a_prior_that_cannot_be_used_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        g_test(*sample("ss", 1000)[:2], **given)


@pytest.mark.parametrize("scenario, labeled_share", [("ss", 0.1), ("cc", 0.05)])
def test_four_in_five_plans_reach_their_power(scenario, labeled_share):
    case = Population.with_information(0.02), 4000, (0.1, labeled_share), scenario, 150
    powers = pilots.reached_powers(*case)
    assert (powers >= pilots.POWER).mean() == pytest.approx(0.8, abs=3 * (0.8 * 0.2 / 150) ** 0.5)
    assert np.nanmean(powers) > pilots.POWER


@each_scenario
def test_the_prior_cancels_out_of_a_plan(scenario):
    x, s, _ = sample(scenario, 3000, shift=0.4)

    def size(**terms):
        return sample_size(**pilot_effect(x, s, **terms)._asdict(), **terms, labeled_share=0.05)

    assert size(prior=0.15, scenario=scenario) == size(prior=0.6, scenario=scenario)


def test_the_docstrings_example_runs():
    failed, attempted = doctest.testmod(pilot)
    assert attempted > failed == 0


@pytest.fixture
def file(tmp_path):
    x, s, _ = sample("ss", 3000, shift=0.4)
    noise = np.where(s, s.cumsum(), (1 - s).cumsum()) % 3
    pd.DataFrame({"size": x, "noise": noise, "same": 1, "bought": s}).to_csv(tmp_path / "pilot.csv", index=False)
    return tmp_path / "pilot.csv"


def test_the_command_gives_each_columns_information(file, capsys):
    table = pd.read_csv(file)
    expected = g_test(table["size"], table["bought"], prior=(0.2, 0.4), scenario="ss").information_xy
    command = ["test", str(file), "--label", "bought", "--scenario", "ss", "--prior"]
    main([*command, "0.2", "--json"])
    assert json.loads(capsys.readouterr().out)["columns"][0]["information_xy"] == expected[0]
    main([*command, "0.2..0.4", "--out", str(file.with_name("out.csv"))])
    written = pd.read_csv(file.with_name("out.csv"))
    assert written.loc[0, ["I(X;Y) from", "I(X;Y) to"]].tolist() == pytest.approx(expected, abs=1e-5)


def plan(file, flags):
    main(["power", "--pilot", str(file), "--label", "bought", "--scenario", "ss", *flags.split()])


def test_the_command_plans_from_a_pilot(file, capsys):
    table = pd.read_csv(file)
    terms = {"prior": 0.3, "scenario": "ss"}
    terms |= pilot_effect(table["size"], table["bought"], **terms)._asdict()
    plan(file, "--column size --prior 0.3")
    assert f"takes {sample_size(**terms, labeled_share=table['bought'].mean())} rows" in capsys.readouterr().out
    plan(file, "--column size --prior 0.3 --n 2000 --labeled-share 0.05 --json")
    answer = json.loads(capsys.readouterr().out)
    assert (answer["power"], answer["pilot"]["rows"]) == (power(**terms, n=2000, labeled_share=0.05), 3000)


def test_an_id_in_the_pilot_changes_nothing(file, capsys):
    plan(file, "--column size --prior 0.3")
    expected = capsys.readouterr().out
    pd.read_csv(file).assign(id=[f"P{row}" for row in range(3000)]).to_csv(file, index=False)
    plan(file, "--column size --prior 0.3")
    assert capsys.readouterr().out == expected


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--column noise --prior 0.3", "shows no effect of 'noise' with 80% confidence.*--w"),
        ("--column same --prior 0.3", "'same' is constant"),
        ("--column sise --prior 0.3", "did you mean 'size'"),
        ("--column bought --prior 0.3", "bought"),
        ("--column size --prior 0.2..0.4", "--prior: give one number"),
        ("--column size --prior 0.01", "below the labeled share"),
        ("--column size --prior 0.3 --df 3", "--df: the pilot gives"),
        ("--column size --prior 0.3 --confidence 80", "--confidence must lie between"),
        ("--prior 0.3", "needs --column"),
    ],
)
def test_a_pilot_that_cannot_plan_says_why(file, flags, message):
    with pytest.raises(SystemExit, match=message):
        plan(file, flags)
