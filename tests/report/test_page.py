"""report.html in a real browser, offline and on a narrow screen."""

import pytest
from support import LABEL, leads, made_up_results, png, write_files

from pulab.report.page import render

TITLE = "<script>document.title = 'ran'</script>"


@pytest.fixture(scope="module")
def opened(tmp_path_factory, browse):
    folder = write_files(tmp_path_factory.mktemp("page"), {"figure.png": png(0, size=(600, 1400))})
    results = made_up_results(
        lambda test_set, **_: 0.5 if test_set == "population" else 0.75,
        datasets=("wine", "imdb", "credit"),
        title=TITLE,
    )
    results.runs["f1"] /= 2
    (folder / "report.html").write_text(render(results, "mine", {"figure2": folder / "figure.png"}), encoding="utf-8")
    (folder / "figure.png").unlink()
    return browse(folder / "report.html")


def test_the_page_needs_nothing_but_itself(opened):
    page, events = opened
    assert events == [page.url]
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [1400]


def test_findings_come_first_and_provenance_last(opened):
    page, _ = opened
    assert page.locator("h2").all_inner_texts() == ["Findings", "Figures", "Tables", "Provenance"]
    assert all(text in page.inner_text("body") for text in ("c0ffee", "A CPU", "torch 2", "0123", "between seeds"))


@pytest.mark.parametrize(
    "metric, test_set, shown",
    [("accuracy", "population", "50.00"), ("accuracy", "resampled", "75.00"), ("f1", "resampled", "37.50")],
)
def test_the_switches_choose_the_tables(opened, metric, test_set, shown):
    page, _ = opened
    page.select_option("#metric", metric)
    page.select_option("#test-set", test_set)
    first_rows = page.locator("[data-test-set] tbody tr:first-child td:last-child").filter(visible=True)
    assert first_rows.all_inner_texts() == [shown, shown]


def test_nothing_overflows_a_narrow_screen(opened):
    page, _ = opened
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_title_stays_text(opened):
    page, _ = opened
    assert page.title() == "mine · pulab"
    assert TITLE in page.inner_text("body")


def test_a_fits_report(pulab, browse, tmp_path):
    leads()[0].rename(columns={"spend": TITLE}).to_csv("leads.csv", index=False)
    pulab(f"fit leads.csv {LABEL} --scenario ss --prior auto --method linear --report fit.html")
    page, events = browse(tmp_path / "fit.html")
    assert events == [page.url] and page.title() == "leads.csv · pulab"
    titles = page.locator("h2").all_inner_texts()
    assert (titles[0], titles[-4:]) == (
        "How many are hidden?",
        ["Which columns matter", "Gains", "Scores", "The prior"],
    )
    assert "Left out as ids or free text: 'id'" in page.inner_text(".warnings")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [960] * 3
    assert page.locator("table").last.locator("td:first-child").all_inner_texts() == ["plan", TITLE, "joined"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
