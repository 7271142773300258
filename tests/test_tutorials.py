"""The tutorials run as notebooks, and their pages show what they print. `make tutorials` writes that into the pages."""

import os
import re
import sysconfig

import nbformat
import numpy as np
import pandas as pd
import pytest
import tutorials
from support import ROOT, count_in

from pulab import load_results

DOCS = ROOT / "docs"
IS_WRITING = bool(os.environ.get("WRITE_TUTORIALS"))
NUMBER = re.compile(r"\d+(?:\.\d+)?")
# Another CPU rounds differently, and so trains other networks and draws other audits.
USUAL_DRIFT = 0.1


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Run a tutorial, and hold its page to the outputs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))

    def run(name, first_cell=None):
        file = DOCS / name
        outputs = tutorials.run(file.read_text(encoding="utf-8"), tmp_path, first_cell)
        if IS_WRITING:
            file.write_text(outputs.page, encoding="utf-8")
            for link, picture in outputs.pictures.items():
                (DOCS / link).write_bytes(picture)
        assert_alike(file.read_text(encoding="utf-8"), outputs.page)
        assert all((DOCS / link).exists() for link in outputs.pictures)
        return outputs

    return run


def assert_alike(page, fresh):
    drifts = []
    for shown, printed in zip(tutorials.shown_outputs(page), tutorials.shown_outputs(fresh), strict=True):
        assert words(shown) == words(printed), "run: make tutorials"
        old, new = (np.array(NUMBER.findall(text), float) for text in (shown, printed))
        if len(old) == len(new):
            drifts += list(np.abs(old - new) / np.maximum(old + new, 1e-9) * 2)
    assert drifts and np.median(drifts) < USUAL_DRIFT, "run: make tutorials"


def words(text):
    return set(re.findall(r"[A-Za-z]{2,}", text))


@pytest.mark.parametrize("stale", ["Found 12 rows of 40.", "Found 20 cases of 70."])
def test_a_stale_output_is_noticed(stale):
    page = "```sh\npulab\n```\n\n```text\n{}\n```\n"
    assert_alike(page.format("Found 21 rows of 70."), page.format("Found 20 rows of 70."))
    with pytest.raises(AssertionError, match="make tutorials"):
        assert_alike(page.format(stale), page.format("Found 20 rows of 70."))


def test_replicating_the_paper_and_adding_a_dataset(follow):
    follow("tutorial-paper.md")
    table = load_results("results/mine").table("accuracy_ss_resampled")
    assert table.shape[1] >= 19
    assert table.loc[(0.9, "nnPU_ss"), "Tumours"] > 90


def test_developing_a_method(follow, tmp_path):
    follow("tutorial-method.md")
    runs = load_results("results/mine").runs
    assert set(runs["method"]) == {"leaky_ss", "nnpu_ss", "abspu_ss", "distpu_ss"} and set(runs["status"]) == {"ok"}
    assert "Leaky" in (tmp_path / "results/mine/leaderboard/main/accuracy_ss_0.7.tex").read_text(encoding="utf-8")


def test_ranking_auditing_and_reviewing(follow, shared_data):
    """The survey is put together again from the dataset's two splits, which the adapter cut by this permutation."""
    test, train = (pd.read_parquet(shared_data / f"nhanes_hypertension/{part}.parquet") for part in ("test", "train"))
    order = np.random.RandomState(0).permutation(len(test) + len(train))
    places = np.concatenate([np.sort(order[: len(test)]), np.sort(order[len(test) :])])
    survey = pd.concat([test, train]).set_axis(places).sort_index().sample(8000, random_state=0)
    answers = {"htn_aware": survey["s"], "htn_jnc7": survey["y"]}
    survey.assign(**{name: np.where(yes, "Yes", "No") for name, yes in answers.items()}).to_parquet("survey.parquet")

    outputs = follow("tutorial.md", "import pandas as pd\nsurvey = pd.read_parquet('survey.parquet')")
    count = count_in(outputs.page)
    assert abs(count[0] - (survey["y"] - survey["s"]).sum()) < count[2] - count[1]  # about four standard errors


@pytest.mark.parametrize("name", ["tutorial-method", "tutorial"])
def test_a_notebook_has_the_text_and_code_of_its_page(name):
    notebook = tutorials.notebook_of((DOCS / f"{name}.md").read_text(encoding="utf-8"))
    if IS_WRITING:
        nbformat.write(notebook, DOCS / f"{name}.ipynb")
    assert nbformat.read(DOCS / f"{name}.ipynb", as_version=4) == notebook, "run: make tutorials"
