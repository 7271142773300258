"""What puts methods on equal terms: the same steps on any sample, and a prior that is chosen without the truth."""

import numpy as np
import pytest
from support import gaussians

from pulab import run_study
from pulab.errors import InputError
from pulab.study.config.loading import checked_study

TABLE = gaussians(1250)
ENTRY = {"path": {"train": "train.csv", "test": "test.csv"}, "kind": "tabular", "positive": 1}
BASE = {"name": "t", "catalog": {"t": ENTRY}, "datasets": "t", "scenarios": "ss", "label_frequencies": 0.5, "seeds": 1}
BASE |= {"methods": "nnpu_ss", "precision": "fp32", "device": "cpu"}
NETWORK = {"hidden": 8, "batch_size": 100, "learning_rate": 0.01}
DRAWN_PRIOR = {"trials": 5, "by": "pu_auc", "ranges": {"positive_share": [0.05, 0.6]}}
COUNTING = """
import torch
from pulab.methods import Backbone

class Counting(torch.nn.Linear):
    def forward(self, x):
        if torch.is_grad_enabled() and self.training:
            with open({file!r}, "a") as file:
                file.write("|")
        return super().forward(x)

COUNTED = Backbone("counting", lambda shape: Counting(shape[0], 4))
"""


def run(folder, table=TABLE, **config):
    folder.mkdir(exist_ok=True)
    table[:1000].to_csv(folder / "train.csv", index=False)
    table[1000:].to_csv(folder / "test.csv", index=False)
    return run_study(BASE | config, folder, progress=False)


def population(results):
    return results.runs.query("test_set == 'population'")


@pytest.mark.parametrize("engine", ["single", "stacked"])
def test_a_small_sample_gets_more_epochs_for_the_same_steps(tmp_path, engine):
    sweep = {"sample_size": [200, 450, 1000]}
    results = run(tmp_path, training=NETWORK | {"steps": 20}, sweep=sweep, methods=["nnpu_ss", "lbe_ss"], engine=engine)
    assert results.curves.groupby(["method", "setting"], sort=False).size().tolist() == [10, 10, 4, 4, 2, 2]
    assert set(results.runs["steps"]) == {20} and results.runs["epochs"].isna().all()


@pytest.mark.parametrize(
    "method, training",
    [("nnpu_ss", {}), ("nnpu_ss", {"labeled_per_batch": 40}), ("pan_ss", {}), ("holistic_pu_ss", {})],
)
def test_repeated_labeled_rows_bring_no_more_steps(tmp_path, method, training):
    """A plug-in network counts the batches that it is trained on."""
    (tmp_path / "counting.py").write_text(COUNTING.format(file=str(tmp_path / "steps.txt")))
    training = {"network": "counting", "batch_size": 100, "steps": 200} | training
    run(tmp_path, training=training, methods=method, label_frequencies=0.1, plugins=str(tmp_path / "counting.py"))
    networks = 2 if method == "pan_ss" else 1
    assert 200 <= len((tmp_path / "steps.txt").read_text()) / networks < 220  # the last epoch is finished


def test_steps_train_as_the_epochs_that_they_come_to(tmp_path):
    by_steps, by_epochs = (run(tmp_path, training=NETWORK | given) for given in ({"steps": 30}, {"epochs": 3}))
    assert by_steps.curves["objective"].tolist() == by_epochs.curves["objective"].tolist()
    assert by_steps.runs["key"][0] != by_epochs.runs["key"][0]
    assert run(tmp_path, training=NETWORK | {"steps": 30, "epochs": 7}).runs["key"][0] == by_steps.runs["key"][0]


def test_steps_count_the_rows_that_a_trial_or_an_oracle_trains_on(tmp_path):
    sample = {"scenarios": "cc", "n_labeled": 500, "n_unlabeled": 250, "label_frequencies": None}
    config = {key: value for key, value in (BASE | sample).items() if value}
    config |= {"methods": ["nnpu_cc", "oracle"], "training": NETWORK | {"steps": 24}, "selection": {"trials": 1}}
    gaussians(2500)[:2000].to_csv(tmp_path / "train.csv", index=False)
    TABLE[1000:].to_csv(tmp_path / "test.csv", index=False)
    epochs = run_study(config, tmp_path, progress=False).curves.groupby("method").size()
    assert epochs.to_dict() == {"nnpu_cc": 24 // 6, "oracle": 24 // 2}


def test_the_prior_is_that_of_the_trial_which_separates_the_labels_best(tmp_path):
    methods = ["nnpu_ss", "nnpu_cc", "naive", "linear_ss"]
    training = NETWORK | {"epochs": 5, "learning_rate": 1e-9}  # so that the first trial, which draws nothing, loses
    results = run(tmp_path, training=training, selection=DRAWN_PRIOR, methods=methods)
    trials = results.trials.assign(share=results.trials["drawn"].str.extract(r"positive_share=(.*)").astype(float))
    assert trials.groupby("method", sort=False)["share"].count().tolist() == [4, 4, 0, 0]
    runs = population(results).set_index("method")
    labeled_share = runs["n_labeled"].iloc[0] / 1000
    for method, labeled in (("nnpu_ss", labeled_share), ("nnpu_cc", 0)):
        share = trials["share"][trials[trials["method"] == method]["pu_auc_merit"].idxmax()]
        assert 0.05 <= share <= 0.6
        assert runs["used_prior"][method] == pytest.approx(labeled + (1 - labeled) * share, abs=1e-5)


def test_the_choice_of_the_prior_does_not_depend_on_the_truth(tmp_path):
    observed = TABLE.assign(s=TABLE["label"] * (np.arange(len(TABLE)) % 2))
    config = {"catalog": {"t": ENTRY | {"labeled": "s", "scenario": "ss"}}, "selection": DRAWN_PRIOR}
    config["training"] = NETWORK | {"epochs": 5}
    other_truth = observed.assign(label=np.random.default_rng(0).random(len(TABLE)) < 0.8).astype({"label": int})
    first, second = run(tmp_path / "first", observed, **config), run(tmp_path / "second", other_truth, **config)
    assert first.trials["pu_auc_merit"].tolist() == second.trials["pu_auc_merit"].tolist()
    assert first.runs["used_prior"][0] == second.runs["used_prior"][0]
    assert first.runs["auc"][0] > 0.9 > 0.6 > second.runs["auc"][0]


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"by": "pu_accuracy"}, "cannot choose positive_share; use pu_auc"),
        ({"ranges": {"positive_share": [0.1, 1]}}, "below 1"),
    ],
)
def test_a_prior_that_cannot_be_chosen_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        checked_study({"name": "t", "selection": DRAWN_PRIOR | changes})
