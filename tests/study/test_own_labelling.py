"""A plug-in's labelling."""

import numpy as np
import pytest
from support import SMALL, example, gaussians

from pulab import run_study
from pulab.errors import InputError
from pulab.methods import Propensity, Spec, Trained


class Reporter:
    """Its one curve is the mean of the labeled rows' first column."""

    def __init__(self, params, settings):
        pass

    def fit(self, data, context):
        return Trained(score=lambda x: x[:, 0], curves={"mean": [data.x[data.rows[data.labeled], 0].mean()]})


REPORTER = Spec(name="reporter", learner=Reporter, needs=frozenset({"raw_columns"}), has_forms=False)


@pytest.fixture
def run(tmp_path):
    gaussians(4000).to_parquet(tmp_path / "table.parquet")
    study = {**SMALL, "methods": "reporter", "protocol": "paper"}
    return lambda *added, **keys: run_study(study | keys, tmp_path, add=[REPORTER, *added], progress=False)


def test_the_manuals_labelling_tilts_the_labeled_rows_and_enters_the_key(run, tmp_path):
    """Weights exp(t·x) move a unit Gaussian by t, and the column is divided by its deviation."""
    source = example("own-methods.md", "Propensity(")[0]
    keys = {"plugins": "large.py", "sweep": {"labelling": ["random", "large"]}}
    (tmp_path / "large.py").write_text(source)
    results = run(**keys)
    means = results.curves.set_index("setting")["mean"].sort_index(ascending=False)
    assert means.tolist() == pytest.approx([3, 3 + 1 / np.sqrt(1 + 1.5**2)], abs=0.12)
    assert results.runs["n_labeled"].nunique() == 1
    (tmp_path / "large.py").write_text(source.replace("x[:, 0]", "-x[:, 0]"))
    edited = run(**keys)
    assert (edited.runs["key"] == results.runs["key"]).tolist() == [True, True, False, False]
    assert edited.curves.set_index("setting")["mean"]["labelling=large"] < 2.6


@pytest.mark.parametrize(
    "name, chance, message",
    [
        ("mine", lambda x, posterior: x[:, 1], "must return one finite number, 0 or more, for each of its"),
        ("mine", lambda x, posterior: 1, "must return one finite number"),
        ("mine", lambda x, posterior: x[:, 0] > 2, r"gives \d+ of \d+ positives a chance, and the sample needs"),
        ("hard", lambda x, posterior: posterior, "the name 'hard' is taken"),
    ],
)
def test_a_bad_labelling(run, name, chance, message):
    with pytest.raises(InputError, match=message):
        run(Propensity(name, chance), labelling=name, scenarios="ss")
