"""Results as a notebook shows them."""

import io

import pandas as pd
import pytest
from PIL import Image
from support import ROOT, example, made_up_results

from pulab import InputError, load_results


@pytest.fixture
def results(tmp_path):
    def score(method, c, **_):
        return c / 2 + (method == "nnpu_ss") / 4

    made_up_results(score, title="<b>007</b>").write(tmp_path)
    return load_results(tmp_path)


def test_a_table_is_a_frame_of_numbers_with_its_caption(results):
    table = results.table("accuracy_ss_population")
    assert table.loc[0.9, "<b>007</b>"].to_dict() == {"nnPU_cc": 45, "nnPU_ss": 70, "Δ": 25}
    assert table.attrs["caption"].startswith("Accuracy in percent on single-sample data")
    with pytest.raises(InputError, match="did you mean 'f1_cc_resampled'"):
        results.table("f1_cc_resample")


def test_a_notebook_shows_the_main_tables_and_a_name_stays_text(results):
    page = results._repr_html_()
    assert page.count("<table") == 2 and "&lt;b&gt;007" in page and "<b>" not in page


def test_a_figure_has_the_means_and_shows_without_pyplot(results):
    figure = results.figure()
    assert sorted(line.get_ydata().round(6).tolist() for line in figure.axes[0].lines) == [[5, 45], [30, 70]]
    assert Image.open(io.BytesIO(figure._repr_png_())).width > 400


def test_every_table_and_figure_is_that_of_the_report(tmp_path):
    results = load_results(ROOT / "results/reference/biased")
    assert results.write_report(tmp_path) == tmp_path / "report.html"
    assert {file.stem for file in tmp_path.glob("*/*.png")} == set(results.figure_names)
    files = {
        file.relative_to(tmp_path).with_suffix("").as_posix().partition("/")[2] for file in tmp_path.rglob("*.csv")
    }
    assert files == set(results.table_names)
    written = pd.read_csv(tmp_path / "leaderboard/standings.csv", index_col=[0, 1, 2])
    assert results.table("standings")["Mean rank"].to_dict() == written["Mean rank"].to_dict()


def test_the_manuals_notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    exec(example("own-methods.md", "class MeanTeacher")[0], names)
    exec(example("own-methods.md", "run_study(")[0], names)
    assert {"teacher_ss", "nnpu_ss"} <= set(names["results"].runs["method"])
