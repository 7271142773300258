"""pulab audit, and its sheet as people save it."""

import re

import numpy as np
import pandas as pd
import pytest
from support import LABEL, count_in, leads

from pulab import PUClassifier

FIT = f"fit leads.csv {LABEL} --scenario ss --method linear"
TABLE, Y = leads()
HIDDEN = (Y & TABLE["bought"].isna()).sum()


def filled(name):
    sheet = pd.read_csv(name, dtype=str, keep_default_na=False)
    return sheet.assign(truth=1 * Y[sheet["id"].astype(int)])


@pytest.fixture(scope="module")
def drawn():
    return {}


@pytest.fixture
def sheet(pulab, drawn):
    if not drawn:
        pulab(f"audit leads.csv {LABEL} --rows 120 --out blank.csv")
        drawn["sheet"] = filled("blank.csv")
    drawn["sheet"].to_csv("sheet.csv", index=False)
    return drawn["sheet"].copy()


def test_the_labels_alone_give_a_table_of_rates_and_the_next_step(pulab):
    printed = pulab(f"{FIT} --out model --scores ranked.csv --top 20")
    assert re.search(rf"50% +{TABLE['bought'].count()} ", printed) and "pulab audit" in printed
    later = pulab("predict model leads.csv --top 20 --out best.csv")
    assert not re.search("interval|Expect|Accuracy", printed + later) and "is not known" in later
    assert "only a random audit" in pulab(f"{FIT} --fdr 0.1", succeeds=False)
    assert (
        "Accuracy" not in pulab(f"{FIT} --prior 0.3,0.4") and count_in(pulab(f"{FIT} --label-frequency 50%"))[0] == 109
    )


def test_planning_writes_nothing(pulab, tmp_path):
    # 1.96² × 0.25 / 0.05² is 384 among many rows, and 216 among 491. The exact interval takes a little more.
    rows = int(re.search(r"look up (\d+)\.", pulab(f"audit leads.csv {LABEL} --margin 5%"))[1])
    assert 216 <= rows <= 235 and [file.name for file in tmp_path.iterdir()] == ["leads.csv"]


def test_an_audit_gives_the_count_the_groups_and_a_list(pulab, sheet):
    assert TABLE["bought"][sheet["id"].astype(int)].isna().all() and "score" not in sheet
    printed = pulab(f"{FIT} --audit sheet.csv --by plan --fdr 0.3 --scores list.csv --out model")
    _, lower, upper = count_in(printed)
    assert lower <= HIDDEN <= upper and "is based on the audit" in printed
    listed = pd.read_csv("list.csv")["id"]
    assert len(listed) > 30 and not set(listed) & set(sheet["id"].astype(int))
    assert set(PUClassifier.load("model").by_group_) == {"free", "pro"}
    assert "Expect" in pulab("predict model leads.csv --top 20 --out best.csv")
    assert "supports no list" in pulab(f"{FIT} --audit sheet.csv --fdr 0.001 --scores list.csv")
    assert pd.read_csv("list.csv").empty
    pulab(f"{FIT} --audit sheet.csv --costs 1,3 --scores list.csv")
    assert pd.read_csv("list.csv")["score"].min() > 0.75


def test_a_seed_draws_the_same_rows_on_a_cpu_with_bf16(pulab, monkeypatch):
    for has_bf16 in (False, True):
        monkeypatch.setattr("pulab._support.hardware.cpu_has_bf16", lambda has_bf16=has_bf16: has_bf16)
        pulab(f"audit leads.csv {LABEL} --rows 120 --out {has_bf16}.csv")
    assert filled("True.csv")["id"].tolist() == filled("False.csv")["id"].tolist()


def as_a_spreadsheet_leaves_it(sheet):
    joined = pd.to_datetime(sheet["joined"]).dt.strftime("%d.%m.%Y")
    return sheet.assign(id=sheet["id"].astype(int), spend=sheet["spend"].astype(float), joined=joined)


@pytest.mark.parametrize(
    "name, save",
    [
        ("a.xlsx", lambda t, f: as_a_spreadsheet_leaves_it(t).to_excel(f, index=False)),
        ("a.csv", lambda t, f: as_a_spreadsheet_leaves_it(t).to_csv(f, index=False, sep=";", decimal=",")),
        ("a.csv", lambda t, f: t.sort_values("spend").assign(note="seen").to_csv(f, index=False)),
        ("a.csv", lambda t, f: t.assign(truth=t["truth"].map({1: "Yes ", 0: "no"})).to_csv(f, index=False)),
        ("a.csv", lambda t, f: t.assign(truth=t["truth"] == 1).to_csv(f, index=False, encoding="utf-8-sig")),
    ],
    ids=["workbook", "semicolons", "sorted", "words", "booleans"],
)
def test_a_sheet_as_people_save_it(pulab, sheet, name, save):
    save(sheet, name)
    assert count_in(pulab(f"{FIT} --audit {name}")) == count_in(pulab(f"{FIT} --audit sheet.csv"))


def test_a_half_filled_sheet_is_a_smaller_audit(pulab, sheet):
    sheet.assign(truth=sheet["truth"].astype(str).where(sheet.index < 50)).to_csv("half.csv", index=False)
    sheet[:50].to_csv("cut.csv", index=False)
    half, cut, whole = (count_in(pulab(f"{FIT} --audit {name}.csv")) for name in ("half", "cut", "sheet"))
    assert half == cut and half[1] <= HIDDEN <= half[2] and np.ptp(half) > np.ptp(whole)


def test_checks_and_a_second_round(pulab, sheet):
    first = count_in(pulab(f"{FIT} --audit sheet.csv --scores top.csv --top 40"))
    filled("top.csv")[["id", "truth"]].to_csv("checked.csv", index=False)
    pulab(f"audit leads.csv {LABEL} --audit sheet.csv --checked checked.csv --rows 150 --out more.csv")
    more = filled("more.csv")
    more.to_csv("more.csv", index=False)
    known = [*sheet["id"], *filled("top.csv")["id"], *more["id"]]
    second = count_in(pulab(f"{FIT} --audit sheet.csv more.csv --checked checked.csv --scores rest.csv"))
    assert len(set(known)) == 310 and not set(known) & set(filled("rest.csv")["id"])
    assert second[1] <= HIDDEN <= second[2] and np.ptp(second) < np.ptp(first)
    assert "Give those first" in pulab(f"{FIT} --audit sheet.csv more.csv", succeeds=False)


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda t: t.assign(truth=t["truth"].astype(str).where(t.index != 3, "maybe")), "row 5: 'maybe' is no answer"),
        (lambda t: t[:0], "has no rows"),
        (lambda t: t.assign(truth=""), "has no answer yet"),
        (lambda t: t.assign(truth=t["truth"].map({1: "1"})), "write 0 for a negative"),
        (lambda t: t.assign(truth=t["truth"].map({1: "yes", 0: "x"})), ": 'x' is no answer"),
        (lambda t: t.drop(columns="audit_key"), "lacks the column 'audit_key'"),
        (lambda t: t.assign(audit_key=t["audit_key"][::-1].to_numpy()), "not the row that was drawn"),
        (lambda t: pd.concat([t, t[:1].assign(truth=1 - t["truth"][0])]), "contradicts"),
    ],
)
def test_a_faulty_sheet_is_named(pulab, sheet, change, message):
    change(sheet).to_csv("faulty.csv", index=False)
    printed = pulab(f"{FIT} --audit faulty.csv", succeeds=False)
    assert message in printed and "faulty.csv" in printed


def test_answers_are_never_overwritten_nor_used_with_other_labels(pulab, sheet):
    assert "would overwrite" in pulab(f"audit leads.csv {LABEL} --out sheet.csv", succeeds=False)
    assert "would overwrite" in pulab(f"{FIT} --scores sheet.csv", succeeds=False)
    assert pd.read_csv("sheet.csv")["truth"].tolist() == sheet["truth"].tolist()
    TABLE.assign(bought=np.where(Y, "yes", None)).to_csv("leads.csv", index=False)
    assert "other rows or labels" in pulab(f"{FIT} --audit sheet.csv", succeeds=False)


def test_a_sheet_in_another_encoding_is_named_and_kept(pulab, sheet):
    sheet.assign(note="geprüft").to_csv("sheet.csv", index=False, encoding="cp1252")
    assert "save it as 'CSV UTF-8'" in pulab(f"{FIT} --audit sheet.csv", succeeds=False)
    assert "would overwrite" in pulab(f"audit leads.csv {LABEL} --out sheet.csv", succeeds=False)


def test_the_report_answers_for_any_length_of_the_list(pulab, sheet, browse, tmp_path):
    printed = pulab(f"{FIT} --audit sheet.csv --by plan --scores top.csv --top 77 --report fit.html")
    page, events = browse(tmp_path / "fit.html")
    assert page.locator("h2").all_inner_texts()[:2] == ["How many positives remain to be found?", "What to do next"]
    assert "bought = yes" in page.inner_text("#about") and "with plan = pro were audited" in page.inner_text(
        ".warnings"
    )
    assert page.input_value("#k") == "77" and page.locator("td", has_text=re.compile("^77$")).count()
    ends = np.array(page.evaluate("CURVE.map(row => [row[0] * row[2], row[0] * row[3]])"))
    assert np.diff(ends, axis=0).min() > -0.1
    page.fill("#k", "20")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_function("found.textContent.endsWith(' of ' + k.value)")
    assert tuple(map(int, re.findall(r"\d+", page.inner_text("#count"))[:3])) == tuple(
        count - sheet["truth"].sum() for count in count_in(printed)
    )
    page.fill("#k", "77")
    found = int(re.fullmatch(r"About (\d+) of 77", page.inner_text("#found"))[1])
    assert found == pytest.approx(0.77 * int(re.search(r"Expect (\d+)%", printed)[1]), abs=1)
    assert set(events) == {page.url} and page.evaluate("document.documentElement.scrollWidth") <= 360
    page.emulate_media(media="print")
    assert page.is_visible("#found") and not page.is_visible("#slider")
