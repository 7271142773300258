"""What must not move: the names, flags, keys, numbers and files of release 0.1.0, which wrote all of stored/."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import program
import pytest
import yaml
from program import STORED
from support import snakemake

from pulab import PUClassifier
from pulab.study.results import RUN, Results

HERE = Path(__file__).parent
RELEASED = json.loads((STORED / "program.json").read_text())
# Another CPU rounds differently. Over these few steps that stays far below any change of a formula.
ROUNDING = 2e-3
ONE_TEST_ROW = 1.01 / 114
with_the_releases_trees = pytest.mark.skipif(
    not version("scikit-learn").startswith("1.9."),
    reason="another scikit-learn grows other trees than the release's did",
)
CORRECTED = ["vpu_ss", "vpu_cc"]  # their version is raised, so their runs are made again under new keys


def assert_same_but_wider(now, before, intervals, tolerance):
    """The release's intervals of an estimated prior were too narrow. `intervals` are the places of such lower ends."""
    for i in intervals:
        assert now[i] <= before[i] + tolerance and now[i + 1] >= before[i + 1] - tolerance
        now[i : i + 2] = before[i : i + 2]
    assert now == pytest.approx(before, abs=tolerance)


def test_every_public_name_takes_the_arguments_that_it_took():
    names = program.public_names()
    for name, before in RELEASED["names"].items():
        by_position = [parameter for parameter in before if parameter[1] != "KEYWORD_ONLY"]
        assert names[name][: len(by_position)] == by_position, name
        assert [parameter for parameter in before if parameter not in names[name]] == [], name
        assert [p for p in names[name] if p not in before and "_empty" in p[2]] == [], name


@pytest.mark.parametrize("command", program.COMMANDS)
def test_every_flag_is_still_there(command):
    assert set(program.flags(command)) >= set(RELEASED["flags"][command]) != set()


def test_every_config_key_is_still_there():
    keys = program.config_keys()
    assert {name: set(before) - set(keys[name]) for name, before in RELEASED["keys"].items()} == {
        name: set() for name in RELEASED["keys"]
    }


@pytest.mark.parametrize("name", RELEASED["models"])
def test_a_saved_model_gives_its_answers_and_a_new_fit_gives_them_too(name):
    saved = PUClassifier.load(STORED / f"{name}.model")
    assert program.answers_of(saved) == pytest.approx(RELEASED["models"][name], abs=1e-6)
    classifier = program.classifiers()[name]
    classifier.fit(*program.table(classifier.scenario))
    answers = program.answers_of(classifier)
    ends = [] if classifier.prior != "auto" else range(len(answers) - 15, len(answers), 3)  # of the quality's intervals
    # A new fit averages its folds' probabilities, and not their scores.
    assert_same_but_wider(answers, RELEASED["models"][name], [place + 1 for place in ends], tolerance=0.03)


@with_the_releases_trees
@pytest.mark.parametrize("scenario", ["ss", "cc"])
def test_priors_scores_folds_and_tests_give_their_numbers(scenario):
    assert_same_but_wider(program.statistics(scenario), RELEASED["statistics"][scenario], [1], tolerance=0.01)


def run_study(folder, file):
    shutil.copy(HERE / "everything.py", folder)
    config = yaml.safe_load((HERE / file).read_text())
    printed = snakemake(folder, config, "collect")
    now, before = (Results.read(place / config["name"]) for place in (folder / "results", STORED))
    corrected = [set(results.runs["key"][results.runs["method"].isin(CORRECTED)]) for results in (now, before)]
    assert corrected[0].isdisjoint(corrected[1])
    return without_corrected(now), without_corrected(before), printed


def without_corrected(results):
    runs, curves = (table[~table["method"].isin(CORRECTED)] for table in (results.runs, results.curves))
    origins = results.origins[results.origins["key"].isin(runs["key"])]
    return Results(*(table.reset_index(drop=True) for table in (runs, curves, origins)), {}, {})


@pytest.mark.parametrize("file", ["study.yaml", pytest.param("conditions.yaml", marks=with_the_releases_trees)])
def test_every_method_and_condition_trains_to_its_numbers_under_its_key(tmp_path, file):
    now, before, _ = run_study(tmp_path, file)
    exact = [*RUN, "test_set", "key", "n_labeled", "n_unlabeled", "learning_rate", "kept_epoch"]
    pd.testing.assert_frame_equal(now.runs[exact], before.runs[exact])
    for column, tolerance in {"used_prior": ROUNDING, "auc": ROUNDING, "accuracy": 2 * ONE_TEST_ROW}.items():
        assert now.runs[column].tolist() == pytest.approx(before.runs[column].tolist(), abs=tolerance), column
    risks = [*RUN, "risk_labeled", "risk_correction", "risk_population_ss", "risk_population_cc"]
    pd.testing.assert_frame_equal(now.curves[risks], before.curves[risks], atol=ROUNDING, rtol=0)


def test_the_releases_run_store_is_used_whole(tmp_path):
    store = shutil.copytree(STORED / "runs", tmp_path / "results" / "_runs")
    files = {file: file.read_bytes() for file in store.glob("*/*")}
    now, before, _ = run_study(tmp_path, "study.yaml")
    assert {file: file.read_bytes() for file in files} == files
    assert len(list(store.glob("*/*"))) == len(files) + 2 * len(CORRECTED)
    for table in ("runs", "curves", "origins"):
        pd.testing.assert_frame_equal(getattr(now, table), getattr(before, table), check_like=True)


def test_results_of_format_2_open_whole():
    as_written = pd.read_csv(STORED / "conditions/runs.csv", dtype={"hidden": str, "key": str, "given_prior": str})
    opened = Results.read(STORED / "conditions").runs[as_written.columns]
    pd.testing.assert_frame_equal(opened.astype(as_written.dtypes), as_written)
