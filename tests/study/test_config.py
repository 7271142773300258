import re
import subprocess
import sys

import pytest
import yaml
from support import ROOT, write_files

from pulab.core.settings import Training
from pulab.datasets.entry import Entry
from pulab.encoders.settings import ImageEncoder, TextEncoder
from pulab.errors import InputError
from pulab.study.config.grid import baselines, cells
from pulab.study.config.loading import checked_study, load_study
from pulab.study.config.manual import with_tables
from pulab.study.config.study import Study
from pulab.study.config.sweep import SampleDesign


def from_text(folder, text):
    (folder / "mine.yaml").write_text(text, encoding="utf-8")
    return load_study(yaml.safe_load(text), [folder / "mine.yaml"])


@pytest.mark.parametrize(
    "text, message",
    [
        ("dataset: [wine]", "dataset: unknown key; did you mean 'datasets'?"),
        ("datasets: [wien]", "datasets: unknown dataset 'wien'; did you mean 'wine'?"),
        ("datasets: []", "datasets: needs at least one value"),
        ("datasets: [wine, wine]", "datasets: 'wine' is listed twice"),
        ("methods: [nnPU-ss]", "methods: unknown method 'nnPU-ss'; did you mean 'nnpu_ss'?"),
        ("scenarios: [SS]", "scenarios: unknown value 'SS'; did you mean 'ss'?"),
        ("label_frequencies: [50]", "label_frequencies: c = 50 is outside (0, 1]; did you mean 0.5?"),
        ("label_frequencies: [0]", "label_frequencies: c = 0 is outside (0, 1]; did you mean 0.1?"),
        ("label_frequencies: [.nan]", "label_frequencies: must be a finite number"),
        ("label_frequencies: [1]", "label_frequencies: c = 1 leaves cc data with no unlabeled rows; use 0.9"),
        ("curves: [0.8]", "curves: c = 0.8 is not in label_frequencies; did you mean"),
        ("seeds: 0", "seeds: write how many, such as 10, or a list"),
        ("seeds: yes", "seeds: write how many"),
        ("training: {epoch: 3}", "training.epoch: unknown key; did you mean 'epochs'?"),
        ("training: 3", "training: expected keys with values"),
        ("precision: bf-16", "precision: unknown value 'bf-16'; did you mean 'bf16'?"),
        ("name: ../up", "name: '../up' names a folder"),
        ("name: reference", "name: results/reference holds the committed record"),
        ("data_dir: nowhere", "data_dir: nowhere is not a folder"),
        ("catalog: {new: {kind: text, positive: 1}}", "catalog.new: give exactly one source"),
        ("catalog: {new: {kind: text, hub: a/b}}", "catalog.new.positive: this key is required"),
        ("catalog: {wine: {postive: 1}}", "catalog.wine.postive: unknown key; did you mean 'positive'?"),
        ("seeds: 1000000", "seeds: the study has 360000000 runs, above the limit of 200000"),
        (f"label_frequencies: {[i / 1000 for i in range(1, 999)]}", "above the limit of 10000"),
        ("training: {hidden: [100000, 100000]}", "training.hidden: these widths make"),
        ("catalog: {wine: {label: no}}", "catalog.wine.label: YAML reads this name as False; put it in quotes"),
        ("catalog: {wine: {positive: [null]}}", "catalog.wine.positive: YAML reads this class as nothing"),
        ("seeds: 2\nname: a\nseeds: 3", "line 3: found duplicate key 'seeds'"),
        (
            "training:\n  epochs: 2\n  epochs: 3",
            "line 3: found duplicate key 'epochs'; keep one",
        ),
        ("params: {vup: {}}", "params: unknown method 'vup'; did you mean 'vpu'?"),
        ("params: {vpu: {mixup_alfa: 1}}", "params.vpu.mixup_alfa: unknown key; did you mean 'mixup_alpha'?"),
        ("params: {vpu: {mixup_alpha: 0}}", "params.vpu.mixup_alpha: must be greater than 0"),
        ("params: {nnpu: {beta: 1}}", "params.nnpu: this method has no parameters of its own"),
        ("catalog: {wine: {revision: v1}}", "catalog.wine.revision: applies only to a 'hub' source"),
    ],
)
def test_a_fault_is_one_line_that_names_the_key(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)) as error:
        from_text(tmp_path, text)
    assert "\n" not in str(error.value)


def test_an_edit_of_the_starter_config_gets_the_safe_protocol():
    assert load_study({"datasets": "digits"}).protocol == "safe"


def test_the_quick_study_does_not_leak_into_a_config_file(tmp_path):
    assert (load_study({}).name, load_study({}).seeds) == ("quick", 2)
    study = from_text(tmp_path, "datasets: wine")
    assert (study.name, study.seeds, study.datasets) == ("mine", 10, ("wine",))


def test_the_studys_training_overrides_the_entrys_which_overrides_the_defaults(tmp_path):
    study = from_text(tmp_path, "training: {epochs: 50, learning_rate: 1e-3}\ncatalog: {wine: {training: {beta: 1}}}")
    assert study.training_for("wine") == Training(
        epochs=50, learning_rate=0.001, batch_size=64, beta=1, compress_tails=True
    )


def test_an_entrys_own_path_wins_over_data_dir(tmp_path):
    write_files(tmp_path, {"wine/train.csv": b"", "credit/train.csv": b"", "mine.csv": b""})
    mine = {"path": str(tmp_path / "mine.csv"), "kind": "tabular", "positive": 1}
    study = Study(name="t", data_dir=tmp_path, datasets=["wine", "credit"], catalog={"wine": mine})
    assert [study.entry(name).path["train"] for name in study.datasets] == [mine["path"], str(tmp_path / "credit")]


def test_c_of_one_is_allowed_for_single_sample_data(tmp_path):
    assert from_text(tmp_path, "label_frequencies: 1\nscenarios: ss").label_frequencies == (1,)


def test_the_papers_study_has_3600_runs_with_the_papers_settings(tmp_path):
    study = from_text(tmp_path, (ROOT / "config/paper.yaml").read_text(encoding="utf-8"))
    assert sum(len(cell.methods) * len(cell.sampling.seeds) for cell in cells(study)) == 3600
    special = {
        "20news": (50, 512, 5e-5),
        "hate_speech": (50, 64, 1e-5),
        "beans": (50, 64, 1e-5),
        **dict.fromkeys(["sms_spam", "wine"], (100, 64, 1e-5)),
        "poem_sentiment": (150, 64, 1e-5),
        **dict.fromkeys(["credit", "california"], (100, 128, 2e-5)),
        "electricity": (200, 512, 5e-5),
    }
    for name in study.datasets:
        t = study.training_for(name)
        assert (t.epochs, t.batch_size, t.learning_rate) == special.get(name, (50, 512, 1e-5))
        assert (t.weight_decay, t.beta, t.gamma) == (0.005, 0, 1)


CATALOGS = [ROOT / "config/catalog.yaml", ROOT / "config/pinned.yaml"]


@pytest.mark.parametrize("file", sorted({*ROOT.glob("config/*.yaml")} - {*CATALOGS}))
def test_every_shipped_study_is_valid(file):
    config = yaml.safe_load(file.read_text(encoding="utf-8"))
    assert list(load_study(config, [file]).datasets) == config["datasets"]


def test_the_manual_has_the_tables_of_the_fields():
    manual = (ROOT / "config/README.md").read_text(encoding="utf-8")
    assert manual == with_tables(manual), "run: make schema"
    keys = {key for section in (Study, Entry, Training, ImageEncoder) for key in section.model_fields}
    assert {key for key in keys if not re.search(rf"[`.]{key}` \|.*\| \S", manual)} == set()
    assert "| `hidden` | `[300, 300, 300, 300]` |" in manual


def test_planning_and_reporting_import_no_torch():
    names = ["pipeline.invocation", "study.config.loading", "study.running.runner", "report.outputs", "methods"]
    modules = ", ".join(f"pulab.{name}" for name in names)
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'torch' not in sys.modules"], check=True)


def test_limits_count_what_there_is():
    assert load_study({"training": {"hidden": [15000]}}).training.hidden == (15000,)
    with pytest.raises(InputError, match=r"seeds: the study has \d+ runs, above the limit"):
        load_study({"seeds": 10**20})


def test_the_defaults_that_keys_leave_out_never_change():
    assert Training().model_dump(mode="json") == {
        **{"hidden": [300] * 4, "epochs": 50, "batch_size": 512, "learning_rate": 1e-5, "weight_decay": 0.005},
        **{"beta": 0, "gamma": 1, "loss": "sigmoid", "early_stopping": False, "patience": 10, "momentum": 0.9},
        **{"schedule": "own", "learning_rate_warm_up": 0, "milestones": [0.5, 0.75], "milestone_factor": 0.1},
        **{"labeled_per_batch": None, "compress_tails": False, "network": "mlp", "batch_norm": True},
        **{"dropout": [0], "augmentation": "none", "optimizer": "adam", "steps": None},
    }
    assert (SampleDesign().split, TextEncoder().long_texts) == ("rows", "cut")


def test_the_safe_protocol_yields_to_what_a_config_sets():
    def settings(**config):
        given = checked_study({"datasets": "wine", **config}).conditions_for("wine")
        return given.split, given.training.compress_tails

    assert (settings(), settings(protocol="paper")) == (("copies", True), ("rows", False))
    assert settings(split="rows", catalog={"wine": {"training": {"compress_tails": False}}}) == ("rows", False)


@pytest.mark.parametrize(
    "sweep, expected",
    [
        ([{"vpu.mixup_alpha": [1, 0.3]}, {"given_prior": "x0.6"}], ["vpu.mixup_alpha=0.3"] * 3),
        ([{"width": [10, 30]}, {"given_prior": "x0.6"}], ["width=10", "width=10", "given_prior=x0.6"]),
    ],
)
def test_a_settings_baseline_is_the_one_that_changes_nothing(sweep, expected):
    assert (
        list(baselines(checked_study({"datasets": "wine", "methods": "vpu_ss", "sweep": sweep})).values()) == expected
    )


def test_reading_a_config_imports_no_model():
    """Every job of a study pays for these imports."""
    script = "import sys, pulab.study.config.grid; assert not {'sklearn', 'numba', 'scipy.stats'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("curves, kept", [(None, set()), (0.5, {("ss", 0.5), ("cc", 0.5)})])
def test_a_study_with_a_record_keeps_the_curves_that_no_figure_shows_only_on_request(curves, kept):
    study = Study(name="t", datasets="wine", label_frequencies=[0.5, 0.9], record="kept", curves=curves)
    assert {(cell.sampling.scenario, cell.sampling.c) for cell in cells(study) if cell.curves} == kept
