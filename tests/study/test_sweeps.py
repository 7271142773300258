"""Sweeps, tuning, priors and labelling in a study, and the leaderboard that reports them."""

import contextlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats
from support import example, gaussians, made_up_results, train_run

from pulab import run_study
from pulab._support.files import digest
from pulab._support.runtime import Runtime
from pulab._support.versions import PRIOR_VERSIONS
from pulab.core.settings import PRIOR_ESTIMATORS
from pulab.datasets.splits import Labels
from pulab.errors import InputError
from pulab.methods.plugins import blaming_plugins
from pulab.report import leaderboard, paired
from pulab.report.ranking import overview
from pulab.report.tables import metric_table
from pulab.study.config.grid import cells
from pulab.study.config.loading import load_study
from pulab.study.config.study import Study
from pulab.study.samples.draws import draw
from pulab.study.samples.labelling import weights
from pulab.study.samples.problem import Problem
from pulab.study.samples.split import Split
from pulab.study.storage.record import add_to_record, unrecorded
from pulab.study.storage.results import Results

BASE = {"name": "t", "datasets": "wine", "scenarios": "ss", "label_frequencies": 0.5, "seeds": 1}
SMALL = {"hidden": [8], "epochs": 10, "batch_size": 64}


def cells_of(**config):
    return list(cells(Study(**{**BASE, **config})))


def key(cell, method="nnpu_ss"):
    return digest(cell.identity(method, 0, data="d", features="f", training_rows=1000, runtime=Runtime()))


def test_a_sweep_is_the_product_within_a_grid_and_the_union_of_grids():
    sweep = [{"width": [5, 7], "depth": [1, 2]}, {"sample_size": 100, "learning_rate": "1e-3"}, {"given_prior": [True]}]
    found = {cell.setting: cell for cell in cells_of(sweep=sweep)}
    assert [cell.training.hidden for cell in found.values()] == [(5,), (5, 5), (7,), (7, 7), (300,) * 4, (300,) * 4]
    other = found["learning_rate=0.001, sample_size=100"]
    assert (other.training.learning_rate, other.sampling.sample_size, other.training.epochs) == (0.001, 100, 100)
    assert key(found["given_prior=true"]) == key(cells_of()[0])
    assert len(set(map(key, found.values()))) == 6


def test_a_key_covers_the_new_conditions_where_they_are_read():
    training = [
        {"loss": "logistic"},
        {"labeled_per_batch": 4},
        *({"early_stopping": True, "patience": p} for p in (1, 2)),
    ]
    changes = [{}, {"given_prior": "x0.8"}, {"given_prior": "estimated"}, {"labelling": "easy"}]
    changes += [{"tuning": {"learning_rate": [1, 2]}}, *({"training": t} for t in training)]
    assert len({key(cells_of(**change)[0]) for change in changes}) == len(changes)
    assert key(cells_of(training={"loss": "logistic", "patience": 3})[0], "vpu_ss") == key(cells_of()[0], "vpu_ss")


@pytest.mark.parametrize(
    "config, message",
    [
        ({"sweep": {"widht": [1]}}, "sweep.widht: unknown key; did you mean 'width'"),
        ({"sweep": {"epochs": [1, 0]}}, "sweep.epochs: must be greater than or equal to 1, got 0"),
        ({"training": {"batch_size": 1}}, "training.batch_size: must be greater than or equal to 2"),
        ({"sweep": {"epochs": []}}, "sweep.epochs: needs at least one value"),
        ({"sweep": {"learning_rate": [0.001, "1e-3"]}}, "'learning_rate=0.001' is listed twice"),
        ({"sweep": {"width": [10**5]}}, "above the limit"),
        (
            {"sweep": dict.fromkeys(["epochs", "width", "depth", "patience"], tuple(range(1, 200)))},
            "sweep: the study has",
        ),
        ({"sweep": {"width": 1, "hidden": 1}}, "'width' and 'depth' set 'hidden'"),
        ({"given_prior": 1.2}, "a factor on the true prior such as x0.8"),
        ({"given_prior": 30}, "or the prior itself, between 0 and 1"),
        ({"sweep": {"labelling": "hrad"}}, "sweep.labelling: unknown labelling 'hrad'; did you mean 'hard'"),
        ({"tuning": {"learning_rate": [1, 2]}, "sweep": {"learning_rate": 1}}, "tuning: it chooses the learning rate"),
        ({"methods": "naive_ss"}, "did you mean 'naive'"),
        ({"plugins": "absent.py"}, "plugins: cannot read absent.py"),
    ],
)
def test_bad_config(config, message):
    with pytest.raises(InputError, match=message):
        load_study({**BASE, **config})


def problem(scenario="ss", labelling="random", rows=4000, noise=0):
    table = gaussians(rows)
    table["a"] += np.random.default_rng(1).normal(0, noise, rows)
    x, y = table[["a", "b"]].to_numpy(), table["label"].to_numpy()
    sampling = cells_of(scenarios=scenario, label_frequencies=0.3)[0].sampling
    drawn = draw(Labels(y, np.zeros(rows, bool)), sampling, 0)
    return Problem(Split(x, [], drawn.train, drawn.test), y, drawn, scenario, labelling, 0)


@pytest.mark.parametrize("scenario", ["ss", "cc"])
def test_labelling_changes_only_which_positives_are_labeled(scenario):
    random, easy, hard = problems = [problem(scenario, labelling, noise=2) for labelling in ("random", "easy", "hard")]
    labeled = [p.draw.rows[p.draw.labeled] for p in problems]
    assert {len(rows) for rows in labeled} == {len(labeled[0])} and all(random.y[rows].all() for rows in labeled)
    means = [random.split.columns[rows, 0].mean() for rows in labeled]
    assert means[1] > means[0] + 0.1 > means[2] + 0.4
    kept = slice(None) if scenario == "ss" else ~random.draw.labeled
    assert (easy.draw.rows[kept] == random.draw.rows[kept]).all() and (hard.draw.test == random.draw.test).all()


def test_the_weights_of_labelling():
    p = np.array([0.5, 1])
    assert weights(p, "easy") == pytest.approx([0.9 / 1025 + 0.05, 0.9 * 1024 / 1025 + 0.05])
    assert weights(p, "hard")[0] / weights(p, "hard")[1] == pytest.approx((2 / 1.5) ** 10)


def test_the_prior_that_a_method_is_given():
    data = problem("ss")
    a = data.draw.labeled.mean()
    assert [data.data(data.split.columns, "ss", given).prior for given in ("x0.8", "x3")] == pytest.approx(
        [0.8 * data.prior, 0.99]
    )
    estimated = [data.data(data.split.columns, assumed, "estimated").prior for assumed in ("ss", "cc")]
    assert estimated == pytest.approx([0.5, (0.5 - a) / (1 - a)], abs=0.06)


@pytest.mark.parametrize("estimator", PRIOR_ESTIMATORS)
def test_a_named_estimator_finds_one_share_which_the_assumed_scenario_turns_into_the_prior(estimator):
    data = problem("ss")
    a = data.draw.labeled.mean()
    in_ss, in_cc = (data.data(data.split.columns, assumed, estimator).prior for assumed in ("ss", "cc"))
    assert in_ss == pytest.approx(a + (1 - a) * in_cc)
    assert in_ss == pytest.approx(0.5, abs=0.15)


def test_a_corrected_estimator_changes_the_keys_of_its_own_runs_alone(monkeypatch):
    def keys():
        return {given: key(cells_of(given_prior=given)[0]) for given in ("true", "estimated", *PRIOR_ESTIMATORS)}

    before = keys()
    monkeypatch.setitem(PRIOR_VERSIONS, "tice", 99)
    assert [given for given, found in keys().items() if found != before[given]] == ["tice"]


def test_the_oracle_learns_from_the_population_alone():
    data = problem("cc")
    task = data.supervised_data(data.split.columns)
    assert task.rows.tolist() == data.draw.rows[~data.draw.labeled].tolist()
    assert (task.labeled == data.y[task.rows]).all()


NOISE = np.random.default_rng(0).normal(0, 0.01, (2, 2, 2, 3))


def two_methods_at_two_settings():
    """When right, nnPU has 80% and uPU 82%. When wrong, they lose 2 and 10. The second setting adds 5."""

    def part(name, setting):
        def score(dataset, scenario, method, seed, **_):
            loss = 0 if method.endswith(scenario) else 0.1 if name == "upu" else 0.02
            noise = NOISE[int(name == "upu"), int(dataset == "a"), int(loss > 0), seed]
            return 0.8 + 0.02 * (name == "upu") - loss + 0.05 * (setting == "width=2") + noise

        runs = made_up_results(score, datasets=("a", "b")).runs
        return runs.assign(method=runs["method"].str.replace("nnpu", name), setting=setting)

    runs = pd.concat(part(name, setting) for setting in ("width=1", "width=2") for name in ("nnpu", "upu"))
    return replace(made_up_results(lambda **_: 0, datasets=("a", "b")), runs=runs.reset_index(drop=True))


def test_no_table_averages_over_a_setting():
    results = two_methods_at_two_settings()
    table = metric_table(results, "accuracy", "ss", "population")
    cell = {tuple(row[:3]): float(row[3]) for row in table.rows}
    assert table.header[:3] == ["Setting", "c", "Method"]
    assert cell["width=2", "0.9", "uPU_ss"] - cell["width=1", "0.9", "uPU_ss"] == pytest.approx(5, abs=0.011)
    assert set(paired.differences(results)["seeds"]) == {3}
    assert all(table.header[0] == "Setting" for _, table in leaderboard.tables(results))


def test_the_leaderboard_ranks_and_pairs_by_seed():
    results = two_methods_at_two_settings()
    ranks = overview.ranking(results).query("setting == 'width=1' and scenario == 'cc'")
    assert ranks[["family", "right_rank", "wrong_rank"]].values.tolist() == [["uPU", 1, 2], ["nnPU", 2, 1]]
    delta = 10 + 100 * (NOISE[1, :, 0] - NOISE[1, :, 1]).mean(0)
    assert ranks.iloc[0][["delta_lower", "delta_upper"]].tolist() == pytest.approx(
        stats.ttest_1samp(delta, 0).confidence_interval()
    )
    gain = overview.against_baseline(results).query("dataset == 'a'").iloc[0]
    expected = stats.ttest_rel(82 + 100 * NOISE[1, 1, 0], 80 + 100 * NOISE[0, 1, 0]).confidence_interval()
    assert gain[["gain_lower", "gain_upper"]].tolist() == pytest.approx(expected)
    assert overview.overview(results).groupby("setting")["gain"].mean().tolist() == pytest.approx([0, 5])


def test_a_diverged_run_never_helps_its_method():
    results = two_methods_at_two_settings()
    runs = results.runs
    is_lucky = runs.eval("method == 'nnpu_ss' and seed == 0")
    runs.loc[is_lucky, "accuracy"] = 0.99
    runs.loc[runs.eval("method == 'nnpu_ss' and seed > 0"), ["accuracy", "status"]] = np.nan, "diverged"
    ranks = overview.ranking(results).query("setting == 'width=1' and scenario == 'ss'")
    assert ranks[["family", "right_rank"]].values.tolist() == [["uPU", 1], ["nnPU", 2]]
    assert ranks["right"].isna().tolist() == [False, True]
    assert "ranks last and has no mean" in dict(leaderboard.tables(results))["leaderboard"].caption


def test_compressing_tails_lets_a_network_see_past_an_outlier():
    data = problem(rows=1000)
    data.split.columns = data.split.columns.copy()
    data.split.columns[data.draw.train[0], 0] = 1e9
    training = {**SMALL, "learning_rate": 0.01}
    cells = (cells_of(training={**training, "compress_tails": on})[0] for on in (False, True))
    plain, compressed = (train_run(cell, "nnpu_ss", data).metrics["population"]["auc"] for cell in cells)
    assert plain < 0.7 < 0.95 < compressed


def test_each_run_of_a_plug_in_starts_clean(tmp_path):
    (tmp_path / "mine.py").write_text("""
import torch
from pulab.methods import NNPU, Method
steps = []
def loss(scores, batch, settings):
    steps.append(1)
    return NNPU.loss(scores + torch.randn_like(scores) + len(steps) / 100, batch, settings)
MINE = Method("mine", loss)
""")
    (cell,) = cells_of(plugins=tmp_path / "mine.py", methods="mine_ss", training=SMALL)
    first, second = (train_run(cell, "mine_ss", problem(rows=200)) for _ in range(2))
    assert first.curves == second.curves != {}


@pytest.mark.parametrize("source", example("own-methods.md", "LEAKY = "))
@pytest.mark.parametrize("config", example("own-methods.md", "plugins: [leaky.py]"))
def test_the_manuals_plug_in_in_a_swept_study(tmp_path, source, config):
    (tmp_path / "leaky.py").write_text(source, encoding="utf-8")
    config = yaml.safe_load(config) | {"label_frequencies": 0.9, "scenarios": "ss", "seeds": 2, "record": "kept"}
    config |= {"training": {**SMALL, "learning_rate": 0.01}, "sweep": [{"width": [4, 8]}, {"early_stopping": True}]}
    config["methods"].append("oracle")
    out = run_study(config, tmp_path).write_report().parent
    add_to_record(Results.read(out), tmp_path / "kept")
    runs = pd.read_csv(out / "runs.csv").query("test_set == 'population'")
    assert runs.groupby(["width", "early_stopping"]).size().to_dict() == {(4, False): 10, (8, False): 10, (8, True): 10}
    assert runs.groupby("method")["auc"].mean().min() > 0.75
    assert pd.read_csv(out / "leaderboard/against_nnpu.csv")["Method"].tolist() == ["leaky", "Oracle"] * 3
    page = (out / "report.html").read_text(encoding="utf-8")
    assert ">Leaderboard</a></h2>" in page and "early_stopping=true" in page and str(tmp_path) not in page
    assert len(Results.read(tmp_path / "kept").runs) == 60

    # An edit makes another method of the same name, even in the seeds that the record lacks.
    (tmp_path / "leaky.py").write_text(source.replace("0.1", "0.2"), encoding="utf-8")
    edited = Study(**{**config, "plugins": tmp_path / "leaky.py", "record": tmp_path / "kept"})
    for check in (lambda: unrecorded(edited), lambda: add_to_record(Results.read(out), edited.record, edited)):
        with pytest.raises(InputError, match=r"holds leaky_ss on wine with .* from another version of its code"):
            check()


def test_an_edited_plug_in_has_new_keys_and_its_fault_is_named(tmp_path):
    source = "from pulab.methods import Method\nM = Method('mine', lambda scores, batch, settings: {})"
    keys = []
    for loss, message in (("scors.sum()", "mine.py, line 2: NameError"), ("scores", "must return one number")):
        (tmp_path / "mine.py").write_text(source.format(loss))
        (cell,) = cells_of(plugins=tmp_path / "mine.py", methods="mine_cc")
        keys.append((key(cell, "mine_cc"), key(cell)))
        with pytest.raises(InputError, match=message), blaming_plugins():
            train_run(cell, "mine_cc", problem(rows=100))
    assert keys[0][0] != keys[1][0] and keys[0][1] == keys[1][1]


@pytest.mark.parametrize(
    "old, new, message",
    [("", "", None), ("- threshold)", "> threshold)", "one float for each row, positive from 0; got bool")],
)
@pytest.mark.parametrize("source", example("own-methods.md", "class SVM:"))
def test_the_manuals_learner(tmp_path, source, old, new, message):
    (tmp_path / "svm.py").write_text(source.replace(old, new), encoding="utf-8")
    (cell,) = cells_of(plugins=tmp_path / "svm.py", methods="svm_ss", params={"svm": {"penalty": 2}})
    with pytest.raises(InputError, match=message) if message else contextlib.nullcontext():
        accuracy = train_run(cell, "svm_ss", problem(rows=1000)).metrics["population"]["accuracy"]
        assert accuracy > 0.9


FILES = {
    "teacher.py": "class MeanTeacher",
    "contrast.py": "class Contrastive",
    "svm.py": "class SVM:",
    "wide.py": "WIDE =",
}


@pytest.mark.parametrize("version", [0, -1], ids=["today", "released"])
def test_the_manuals_algorithms_learner_and_network_in_one_study(tmp_path, version):
    config = yaml.safe_load(example("own-methods.md", "plugins: [teacher.py")[version])
    for name in config["plugins"]:
        source = example("own-methods.md", FILES[name])[version]
        assert len(source.splitlines()) <= 40
        (tmp_path / name).write_text(source, encoding="utf-8")
    config |= {"label_frequencies": 0.5, "scenarios": "ss", "seeds": 1, "sample_size": 1500}
    out = run_study(config | {"training": {**SMALL, "learning_rate": 0.01}}, tmp_path).write_report().parent
    runs = pd.read_csv(out / "runs.csv", keep_default_na=False).query("test_set == 'population'")
    assert runs["auc"].min() > 0.72 and (len(runs), runs["key"].nunique()) == (8, 5)
    params = runs.groupby("method")["params"].agg(set)
    assert (params["teacher_ss"], params["contrast_ss"]) == ({"decay=0.9"}, {"weight=0.03", "weight=0.3"})
    assert runs.query("network == 'wide'")["method"].tolist() == ["contrast_ss"] * 2
    curves = pd.read_csv(out / "curves.csv")
    assert curves.dropna(subset="consistency")["method"].unique().tolist() == ["teacher_ss"]
    contrast = curves.query("setting == 'contrast.weight=0.3'")["contrast"].dropna().tolist()
    assert contrast[-1] < contrast[0]
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "Mean teacher" in page and "Contrastive nnPU" in page
