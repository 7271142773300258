"""A user's dataset beside the recorded ones, and parts of a record without their data."""

import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from support import ROOT, gaussians

from pulab.errors import InputError
from pulab.pipeline.plan import Plan
from pulab.report import leaderboard
from pulab.report.papers.two_scenarios import published
from pulab.study.config.grid import cells
from pulab.study.config.loading import checked_study
from pulab.study.config.study import built_in
from pulab.study.storage.excerpt import beside_the_record, excerpt
from pulab.study.storage.results import Results

RECORDS = ROOT / "results/reference"
TABLE_2 = (
    "Beans, CIFAR, Chest X-ray, DogFood, EuroSAT, FashionMNIST, MNIST, Oxford Pets, Snacks, California, Credit, "
    "Electricity, Wine, 20News, HateSpeech, IMDB, PoemSentiment, SMSSpam"
)


def study(base=None, **config):
    return checked_study({**(base or {}), **config})


def test_the_readmes_edit_gives_the_papers_tables_with_one_more_column(tmp_path):
    """In a copy of the checkout, so that it is config/config.yaml that is edited."""
    for name in ("src", "workflow", "config", "envs", "profiles", "results/reference/paper"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "Snakefile", tmp_path)
    edit = yaml.safe_load(re.search(r"```yaml\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1])
    ((name, entry),) = edit["catalog"].items()
    entry["training"] = {"hidden": 8, "epochs": 3, "batch_size": 32, "learning_rate": 0.03}
    (tmp_path / "config/config.yaml").write_text(yaml.safe_dump(edit))
    table = gaussians()
    table["b"] += 1000 * 7**0.5 * table["label"]  # the classes lie 4 apart, and no column gives them away
    table[entry["label"]] = table.pop("label").map({1: "Yes", 0: "No"})
    table.to_csv(tmp_path / entry["path"], index=False)

    offline = {"PYTHONPATH": str(tmp_path / "src"), "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    with pytest.MonkeyPatch.context() as patch:
        for variable, value in offline.items():
            patch.setenv(variable, value)
        subprocess.run([sys.executable, "-m", "snakemake", "--cores", "2"], cwd=tmp_path, check=True)

    out = tmp_path / "results" / edit["name"]
    assert [folder.name.partition(".")[0] for folder in tmp_path.glob("cache/datasets/*")] == [name]
    assert len(list(tmp_path.glob("results/_runs/*/*.json"))) == 200
    assert not (tmp_path / "results/_reference").exists()
    recorded = pd.read_parquet(RECORDS / "paper/runs.parquet").query("test_set == 'resampled' and c == 0.9")
    for scenario in ("ss", "cc"):
        table = pd.read_csv(out / f"tables/accuracy_{scenario}_resampled.csv", index_col=["c", "Method"])
        assert [title.partition(" (")[0] for title in table.columns] == [*TABLE_2.split(", "), name]
        caption = (out / f"tables/accuracy_{scenario}_resampled.md").read_text("utf-8")
        assert f"Protocol: safe for {name}, and paper for the others." in caption
        assert table.notna().all().all()
        runs = recorded.query(f"scenario == '{scenario}' and method == 'nnpu_{scenario}' and dataset == 'imdb'")
        right = table.loc[0.9, f"nnPU_{scenario}"]
        assert right["IMDB"] == pytest.approx(100 * runs["accuracy"].mean(), abs=0.005)
        assert right[name] > 85
    findings = re.findall("<li>(.*?)</li>", (out / "report.html").read_text("utf-8"))
    assert findings[0].startswith(f"On {name}, which this study added,") and findings[1].startswith("180 of 180 ")
    assert "180 use its encoder or, as tables, need none; 180 use a substitute encoder." in " ".join(findings)
    assert f"18 datasets. Trained in this study: {name}." in " ".join(findings)
    assert (out / "figures/figure2.png").exists() and (out / "figures/comparison.png").exists()
    assert str(tmp_path) not in (out / "study.json").read_text()


def test_the_record_has_every_cell_of_the_paper_with_the_seeds_that_the_manual_states():
    seeds = Results.read(RECORDS / "paper").runs.groupby(published.CELL)["seed"].nunique()
    assert set(seeds.index) == set(pd.read_csv(published.FILE)[published.CELL].itertuples(index=False, name=None))
    assert len(seeds) == 360
    assert seeds.min() == 3


@pytest.mark.parametrize("kind", ["tabular", "text", "image"])
def test_only_the_users_dataset_is_planned_and_only_its_encoder(tmp_path, kind):
    mine = {"path": str(tmp_path), "kind": kind, "positive": 1}
    plan = Plan(study(from_record="paper", catalog={"mine": mine}, encoders={"image": "other/model"}))
    excerpt(plan.study)
    assert list(plan.jobs["dataset"]) == ["mine"]
    assert list(plan.jobs["model"]) == [kind] * (kind != "tabular")


def test_the_paper_at_one_c_needs_no_job():
    part = study(from_record="paper", label_frequencies=0.5, seeds=4)
    results = beside_the_record(part, None)
    assert not any(Plan(part).jobs.values())
    assert (set(results.runs["c"]), results.missing, len(results.curves)) == ({0.5}, [], 0)
    assert results.runs.groupby("dataset")["seed"].nunique()[["wine", "beans", "mnist"]].tolist() == [4, 4, 3]
    assert len(results.origins) == len(results.runs) / 2


def test_the_seeds_of_the_users_dataset_leave_the_recorded_ones_whole(tmp_path):
    mine = study(from_record="paper", catalog={"mine": {"path": str(tmp_path), "kind": "text", "positive": 1}}, seeds=2)
    assert {cell.sampling.seeds for cell in cells(mine)} == {(0, 1)}
    assert excerpt(mine).runs.equals(Results.read(RECORDS / "paper").runs)


def test_the_leaderboard_on_texts_is_that_of_their_recorded_runs():
    texts = ["sms_spam", "hate_speech"]
    whole = Results.read(RECORDS / "leaderboard")
    part = beside_the_record(study(built_in("leaderboard"), from_record="leaderboard", datasets=texts), None)
    ours, expected = (leaderboard.tables(own)[0][1] for own in (part, whole.without(whole.datasets.keys() - texts)))
    assert ours.rows == expected.rows
    assert set(part.trials["dataset"]) == set(texts)


def test_a_cell_that_only_some_datasets_lack_is_marked_missing():
    results = beside_the_record(study(from_record="paper", datasets=["wine", "mnist"], seeds=[7]), None)
    assert list(results.datasets) == ["wine"]
    assert [cell["dataset"] for cell in results.missing] == ["mnist"] * 10


@pytest.mark.parametrize(
    "config, message",
    [
        ({"from_record": "papre"}, "from_record: papre is no folder of results.*did you mean 'paper'"),
        (
            {"training": {"epochs": 7}},
            "with epochs .*, not 7; .*'training' in your dataset's entry",
        ),
        ({"labelling": "hard"}, "with labelling 'random', not 'hard'"),
        ({"methods": ["nnpu_ss", "vpu_ss"]}, "none of the study's runs with method vpu_ss"),
        ({"label_frequencies": [0.1, 0.2]}, "none of the study's runs with c 0.2"),
        ({"metric": "average_precision"}, "without average_precision"),
        ({"catalog": {"credit": {"path": "mine.csv", "kind": "tabular", "positive": 1}}}, "give yours another id"),
        ({"catalog": {"mnist": {"positive": 0}}}, "give yours another id"),
        ({"from_record": "leaderboard"}, "start from the config that made the record"),
    ],
)
def test_a_record_of_another_experiment_is_refused(config, message):
    with pytest.raises(InputError, match=message):
        excerpt(study({"from_record": "paper"}, **config))


def test_a_study_does_not_write_over_the_results_that_it_takes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(RECORDS / "n1000", "results/n1000")
    excerpt(study(built_in("n1000"), name="other", from_record="results/n1000"))
    with pytest.raises(InputError, match="would write over that record"):
        excerpt(study(built_in("n1000"), from_record="results/n1000"))
