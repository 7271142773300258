"""What counts as the paper's."""

import shutil

import pytest
import yaml
from support import ROOT

from pulab.pipeline.forecast import Forecast
from pulab.pipeline.plan import Plan
from pulab.pipeline.reports import reports
from pulab.study.config import study as config
from pulab.study.config.loading import load_study
from pulab.study.config.study import Study, built_in
from pulab.study.paper import SUBSTITUTE, departures

MINILM = "061558039b570ee7e911"


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Edit a file of a copy of config/."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(config, "CONFIG", shutil.copytree(ROOT / "config", tmp_path / "config"))

    def write(name, content):
        (file := tmp_path / f"config/{name}.yaml").write_text(yaml.safe_dump(content))
        built_in.cache_clear()
        return file

    yield write
    built_in.cache_clear()


def test_the_shipped_study_departs_from_the_paper_in_nothing():
    study = Study(**built_in("paper"))
    assert study.datasets == Study(name="t").datasets
    assert [departures(study, name, rows=1) for name in study.datasets] == [[]] * 18


def test_a_dataset_added_to_the_papers_config_is_planned_with_all_others_and_is_not_the_papers(edit, tmp_path):
    mine = {"mine": {"path": str(tmp_path), "kind": "text", "positive": 1}}
    edited = built_in("paper") | {"catalog": mine, "datasets": [*built_in("paper")["datasets"], "mine"]}
    study = load_study(edited, [edit("paper", edited)])
    plan = Plan(study)
    assert len(plan.jobs["dataset"]) == 19
    assert reports(plan, with_records=False)["results/paper"].has_comparison
    assert "add from_record: paper" in " ".join(Forecast(plan, cores=1).sentences())
    assert departures(study, "mine", rows=1) == []
    assert len(Study(name="t").datasets) == 18


@pytest.mark.parametrize(
    "change, departure",
    [({"positive": [0]}, "another catalog entry"), ({"training": {"epochs": 1}}, "other training settings")],
)
def test_an_edited_catalog_departs_from_the_paper(edit, change, departure):
    edit("catalog", built_in("catalog") | {"wine": built_in("catalog")["wine"] | change})
    assert departures(Study(name="t", protocol="paper"), "wine", rows=1) == [departure]


@pytest.mark.parametrize("folder", ["swiftformer-xs", "MBZUAI/swiftformer-xs"])
def test_a_folder_is_not_the_papers_encoder_by_its_name(tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    (tmp_path / folder).mkdir(parents=True)
    assert departures(
        Study(name="t", protocol="paper", encoders={"image": folder}), "beans", 1, model_checksum="other"
    ) == [SUBSTITUTE]


def test_a_folder_is_the_papers_encoder_by_its_checksum(tmp_path):
    study = Study(name="t", protocol="paper", encoders={"text": str(tmp_path)})
    assert [departures(study, "imdb", 1, model_checksum=own) for own in (MINILM, "other")] == [[], [SUBSTITUTE]]
