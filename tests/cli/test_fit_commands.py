"""pulab fit, predict and diagnose."""

import gzip
import json
import re
import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sentence_transformers import SentenceTransformer
from sklearn.metrics import roc_auc_score
from support import FIT, LABEL, leads, png, write_files

from pulab import PUClassifier
from pulab.encoders.loaded import LoadedEncoder
from pulab.errors import InputError
from pulab.tables.readers import Reading, delimited, json_lines
from pulab.tables.readers.chunks import read_chunks, read_whole


def test_fit_reports_and_ranks_the_unlabeled_rows(pulab):
    printed = pulab(f"fit leads.csv {LABEL} --scenario ss --prior auto --scores ranked.csv")
    table, y = leads()
    ranked = pd.read_csv("ranked.csv")
    assert list(ranked) == [*table, "score", "prediction"]
    assert sorted(ranked["id"]) == np.flatnonzero(table["bought"].isna()).tolist()
    assert ranked["score"].is_monotonic_decreasing and roc_auc_score(y[ranked["id"]], ranked["score"]) > 0.97
    assert ranked["score"].sum() == pytest.approx(y[ranked["id"]].sum(), rel=0.3)
    for part in ("left out as ids or free text: 'id'", "fold 5 of 5", "estimated (95% interval", "stayed unlabeled"):
        assert part in printed


def test_predict_keeps_rows_and_cells_and_says_which_probability_it_gives(pulab, model, monkeypatch):
    monkeypatch.setattr(delimited, "CELLS_PER_CHUNK", 1500)
    table = leads()[0].assign(note=["=1+1", "-1,5", 'a "b"\nc', "+44 20"] * 150).iloc[:, ::-1]
    table.drop(columns="bought").to_csv("new.csv", index=False)
    assert "that a new row is positive" in pulab("predict model new.csv --out out.csv")
    given, out = (pd.read_csv(file, dtype=str) for file in ("new.csv", "out.csv"))
    assert out["note"][:4].tolist() == ["'=1+1", "-1,5", 'a "b"\nc', "'+44 20"]
    pd.testing.assert_frame_equal(out.iloc[:, 1:-3], given.iloc[:, 1:])
    assert out["score"].astype(float).to_numpy() == pytest.approx(model)
    assert ((out["prediction"] == "1") == (model > 0.5)).all()

    assert "given that it stayed unlabeled" in pulab("predict model new.csv --rows unlabeled --out out.parquet")
    c, out = table["bought"].notna().mean() / 0.333, pd.read_parquet("out.parquet")
    assert (out["note"][0], out["score"].tolist()) == ("=1+1", pytest.approx((1 - c) * model / (1 - c * model)))


@pytest.mark.parametrize(
    "name, write",
    [
        ("new.xlsx", lambda t, f: t.to_excel(f, index=False, startrow=2)),
        ("new.parquet", lambda t, f: t.set_index("id").to_parquet(f, row_group_size=250)),
        ("new.jsonl", lambda t, f: t.to_json(f, orient="records", lines=True, date_format="iso")),
        ("new.csv", lambda t, f: t.to_csv(f, index=False, sep=";", decimal=",", date_format="%d.%m.%Y")),
        ("new.tsv.gz", lambda t, f: t.rename(columns=str.upper).to_csv(f, index=False, sep="\t")),
    ],
)
def test_another_format_gives_the_same_scores(pulab, model, name, write):
    write(leads()[0], name)
    pulab(f"predict model {name} --rows new --out out.jsonl")
    out = pd.read_json("out.jsonl", lines=True).rename(columns=str.lower)
    assert (out["id"].tolist(), out["score"].tolist()) == (list(range(600)), pytest.approx(model))


def test_a_doubtful_date_is_read_as_at_the_fit_unless_the_file_shows_otherwise(pulab, monkeypatch, tmp_path):
    table = leads()[0]
    table.to_csv("leads.csv", index=False, date_format="%d/%m/%Y")
    pulab(f"fit leads.csv {LABEL} {FIT} --out model")

    def scores(*dates, flags="", succeeds=True):
        pd.DataFrame({"spend": 5000.5, "plan": "pro", "joined": dates}).to_csv("new.csv", index=False)
        printed = pulab(f"predict model new.csv --out out.csv {flags}", succeeds)
        return round(pd.read_csv("out.csv")["score"][0], 6) if succeeds else printed

    assert scores("01/12/2023") == scores("2023-12-01") != scores("2023-01-12")
    assert scores("01/12/2023", "01/13/2023") == scores("01/12/2023", flags="--date-order mdy") == scores("2023-01-12")
    before = (tmp_path / "out.csv").read_bytes()
    monkeypatch.setattr(delimited, "CELLS_PER_CHUNK", 1)
    assert "two ways; correct it, or set --date-order mdy" in scores("01/12/2023", "01/13/2023", succeeds=False)
    assert (tmp_path / "out.csv").read_bytes() == before


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.csv", 'Title\n\nx;y\n1;"a\nb"\n\nx;y\n2;é\r\n3; c \n'.encode()),
        ("a.csv.gz", gzip.compress("\ufeffx,y\n1,ü\n2,\n3,d".encode(), mtime=0)),
        ("a.tsv", b'x\ty\n1\t"open\n2\tclosed"\n3\tc\n'),
        ("a.jsonl", b'{"x": 1}\n\n{"x": 2.5, "y": 1}\n{"y": "a"}\n'),
        ("a.json", b'\n[{"x": 1},\n {"x": 2, "y": true}]'),
    ],
)
def test_chunks_add_up_to_the_whole_file(tmp_path, monkeypatch, name, content):
    whole = read_whole(write_files(tmp_path, {name: content}) / name, ["x"], Reading())
    monkeypatch.setattr(delimited, "CELLS_PER_CHUNK", 1)
    monkeypatch.setattr(json_lines, "ROWS_PER_CHUNK", 1)
    chunks = list(read_chunks(tmp_path / name, ["x"], Reading()))
    assert len(chunks) > 1
    assert pa.concat_tables(chunk.cells for chunk in chunks).to_pylist() == whole.cells.to_pylist()
    assert [chunk.place("x", 0) for chunk in chunks if len(chunk)] == [whole.place("x", i) for i in range(len(whole))]


def test_a_fault_late_in_a_stream_names_its_line(tmp_path):
    (file := tmp_path / "a.csv").write_bytes("x,y\n1,éé\n".encode() + b"2,a\n" * 5000 + b"3,\xff\n")
    with pytest.raises(InputError, match="line 5003: not UTF-8"):
        list(read_chunks(file, ["x"], Reading()))


def test_two_files_are_read_each_in_its_own_way_and_imply_no_scenario(pulab):
    table, y = leads()
    is_labeled = table.pop("bought").notna()
    table.loc[is_labeled & (table.index % 2 == 0), "plan"] = "gold"
    table[is_labeled].iloc[:, ::-1].to_csv("known.csv", index=False, sep=";", decimal=",")
    table[~is_labeled].to_parquet("rest.parquet")
    table.to_parquet("all.parquet")
    assert "taken out of the unlabeled pool" in pulab("fit known.csv --unlabeled rest.parquet", succeeds=False)
    assert "among the unlabeled ones too" in pulab(f"fit known.csv --unlabeled all.parquet {FIT}")
    assert "'plan' gives the label away" in pulab(f"fit known.csv --unlabeled rest.parquet {FIT}", succeeds=False)
    printed = pulab(
        f"fit known.csv --unlabeled rest.parquet {FIT} --features spend plan joined --show-columns --scores ranked.csv"
    )
    assert "among the unlabeled ones too" not in printed and "'free', 'pro', 'gold'" in printed
    ranked = pd.read_csv("ranked.csv")
    assert len(ranked) == (~is_labeled).sum() and roc_auc_score(y[ranked["id"]], ranked["score"]) > 0.97


def test_ones_zeros_and_blanks_need_an_answer(pulab):
    table, y = leads()
    table.assign(bought=np.where(table["bought"].notna(), 1, np.where(~y & (table.index < 99), 0, np.nan))).to_csv(
        "t.csv"
    )
    command = f"fit t.csv --label bought --positive 1 {FIT}"
    assert "What does '0.0' mean?" in pulab(command, succeeds=False)
    assert f"{table['bought'].count()} labeled" in pulab(f"{command} --also-unlabeled 0")


@pytest.mark.parametrize(
    "command, message",
    [
        (
            f"fit leads.csv --label plan {FIT}",
            "holds 'free', 'pro'. Name the value that marks a labeled row with --positive",
        ),
        (f"fit leads.csv {FIT}", "with --label, or their pool with --unlabeled"),
        (f"fit leads.csv {LABEL} --scenario ss --prior 0.01", "below the labeled share"),
        (f"fit leads.csv {LABEL} --scenario ss --prior 20", "--prior: the prior is a share of the population"),
        (f"fit leads.csv {LABEL} --scenario ss --method npu", "--method: unknown method 'npu'"),
        (f"fit leads.csv {LABEL} {FIT} --out leads.csv", "would overwrite"),
        (f"fit leads.csv {LABEL} {FIT} --out less.csv", "less.csv, which is not a model"),
        (f"fit leads.csv {LABEL} {FIT} --scores ranked.xlsx", "must end in .csv"),
        (f"fit leads.csv {LABEL} {FIT} --ignore spend plan joined", "set --kind text"),
        ("fit less.csv --unlabeled leads.csv --scenario cc --ignore bought", "less.csv lacks 'plan'"),
        ("predict model less.csv --out out.csv --prefix pu_", "less.csv lacks 'plan', which the model was fitted on"),
        ("predict model less.csv --out out.csv", "has a column 'score' already; add a --prefix"),
        ("predict leads.csv model --out out.csv", "leads.csv is not a model"),
        ("predict model absent.csv --out out.csv", "cannot read absent.csv"),
        ("predict model leads.csv --out leads.csv", "would overwrite"),
        (f"diagnose leads.csv {LABEL} --prior auto", "estimated from the same data"),
    ],
)
def test_bad_input(pulab, model, command, message):
    leads()[0].drop(columns="plan").assign(score=1).to_csv("less.csv", index=False)
    assert message in pulab(command, succeeds=False)


def test_diagnose(pulab):
    leads(3000)[0].to_csv("leads.csv", index=False)
    assert "Verdict: undecided. Without a prior" in pulab(f"diagnose leads.csv {LABEL}")
    printed = pulab(f"diagnose leads.csv {LABEL} --prior 33.3% --json")
    assert json.loads(printed.splitlines()[0])["verdict"] == "ss"


def test_only_new_texts_are_encoded_again(pulab, text_model, tmp_path, monkeypatch):
    rng, (table, y) = np.random.default_rng(0), leads(300)
    table["body"] = ["".join(rng.choice(list("abc" if positive else "xyz"), 12)) for positive in y]
    table[:200].to_csv("old.csv", index=False)
    table[::-1].to_csv("all.csv", index=False)
    encoded = []
    encode = LoadedEncoder.encode
    monkeypatch.setattr(LoadedEncoder, "encode", lambda *given: encoded.append(len(given[-1])) or encode(*given))
    pulab(f"fit old.csv {LABEL} {FIT} --kind text --features body --encoder {text_model} --out model")
    for _ in range(2):
        pulab("predict model all.csv --out cached.csv")
    assert encoded == [200, 100]
    for place in ("off", "old.csv/not_a_folder"):
        monkeypatch.setenv("PULAB_CACHE", place)
        pulab("predict model all.csv --out fresh.csv")
        assert encoded.pop() == 300
    assert not (tmp_path / "off").exists()
    pd.testing.assert_frame_equal(pd.read_csv("cached.csv"), pd.read_csv("fresh.csv"), atol=0.02)


def test_texts_and_an_encoder_that_moves_or_changes(pulab, text_model, tmp_path, monkeypatch):
    monkeypatch.setenv("PULAB_CACHE", "off")
    rng, (table, y) = np.random.default_rng(0), leads(300)
    table["body"] = ["".join(rng.choice(list("abc" if positive else "xyz"), 12)) for positive in y]
    table.to_csv("mail.csv", index=False)
    shutil.copytree(text_model, "encoder")
    pulab(f"fit mail.csv {LABEL} {FIT} --kind text --features body --encoder encoder --out model")
    (tmp_path / "encoder").rename("moved")
    assert "name its new place with --encoder" in pulab("predict model mail.csv --out out.csv", succeeds=False)
    pulab("predict model mail.csv --out out.csv --encoder moved")
    assert (pd.read_csv("out.csv")["prediction"] == y).mean() > 0.95
    (tmp_path / "encoder").symlink_to("moved")
    in_python = PUClassifier.load("model").predict_proba(table["body"].tolist(), rows="unlabeled")[:, 1]
    assert np.fmax(in_python, table["bought"].notna()).tolist() == pytest.approx(
        pd.read_csv("out.csv")["score"].tolist()
    )
    encoder = SentenceTransformer("moved", device="cpu")
    encoder.save("saved")
    pulab("predict model mail.csv --out again.csv --encoder saved")
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv("out.csv"))
    encoder.max_seq_length -= 1
    encoder.save("edited")
    assert "is not the encoder" in pulab("predict model mail.csv --out out.csv --encoder edited", succeeds=False)


def test_images(pulab, image_model, tmp_path):
    folders = ["cracked" if i % 6 == 0 else "unsorted" for i in range(90)]
    write_files(tmp_path / "photos", {f"{f}/{i}.png": png(i // 3 + 180 * (i % 3 == 0)) for i, f in enumerate(folders)})
    write_files(tmp_path / "new", {"dark.png": png(5), "light.png": png(200)})
    pulab(
        f"fit photos --positive cracked {FIT} --encoder {image_model} --image-size 32 --out model --scores ranked.csv"
    )
    assert {int(path[16:-4]) % 3 for path in pd.read_csv("ranked.csv")["image"][:15]} == {0}
    pulab("predict model new --out out.csv")
    assert pd.read_csv("out.csv")[["image", "prediction"]].values.tolist() == [
        ["new/dark.png", 0],
        ["new/light.png", 1],
    ]
    assert PUClassifier.load("model").predict([tmp_path / "new/dark.png", "new/light.png"]).tolist() == [0, 1]


@pytest.mark.parametrize("marks", [("1", "0"), ("yes", ""), ("TRUE", "no"), ("1", "-1"), ("x", "")])
def test_every_command_reads_a_label_column_by_one_rule(pulab, marks):
    table = leads()[0]
    table.assign(bought=np.where(table["bought"].notna(), *marks)).to_csv("t.csv", index=False)
    count = table["bought"].count()
    assert f"{count} labeled and" in pulab(f"fit t.csv --label bought {FIT}")
    assert f"of which {count} are labeled" in pulab("diagnose t.csv --label bought")
    assert f"({count} of 600 rows are labeled)" in pulab("test t.csv --label bought")


def test_noise_gets_no_table_of_quality(pulab):
    table = leads()[0]
    table.assign(bought=table["bought"].sample(frac=1, random_state=0).tolist()).to_csv("noise.csv", index=False)
    printed = pulab(f"fit noise.csv {LABEL} --scenario ss --method linear --scores ranked.csv --out model")
    assert printed.startswith("No better than chance") and "F1" not in printed and "Prior:" not in printed
    assert "no better than chance when it was fitted" in pulab("predict model noise.csv --out out.csv")


def test_a_model_that_only_ranks_counts_no_positives(pulab):
    leads()[0].to_csv("leads.csv", index=False)
    pulab(f"fit leads.csv {LABEL} --scenario ss --method linear --out model")
    printed = pulab("predict model leads.csv --out out.csv")
    assert "Wrote 600 rows to out.csv." in printed and "trust only the order" in printed


def test_a_budget(pulab, model, monkeypatch):
    monkeypatch.setattr(delimited, "CELLS_PER_CHUNK", 500)
    printed = pulab("predict model leads.csv --rows new --top 250 --out top.csv")
    top, best = pd.read_csv("top.csv"), np.argsort(-model, kind="stable")[:250]
    assert top["id"].tolist() == best.tolist() and top["prediction"].all()
    assert re.search(rf"Expect {model[best].mean():.0%} \(.*\) of these 250 rows", printed)
    assert f"hold {model[best].sum() / model.sum():.0%} (" in printed
    assert f"{(model > 0.9).sum()} are predicted positive" in pulab(
        "predict model leads.csv --rows new --threshold 0.9 --out o.csv"
    )
    assert (pd.read_csv("o.csv")["prediction"] == (model > 0.9)).all()
    assert "of these 7 rows" in pulab(f"fit leads.csv {LABEL} {FIT} --scores few.csv --top 7")
    assert len(pd.read_csv("few.csv")) == 7


def test_groups_times_and_weights_are_no_features_and_act_as_in_python(pulab):
    table = leads()[0].drop(columns="id").assign(shop=np.arange(600) % 40, size=1 + np.arange(600) % 2)
    table.to_csv("t.csv", index=False)
    assert "by their weights" in pulab(f"fit t.csv {LABEL} {FIT} --group shop --weight size --device cpu --out model")
    x, s = table[["spend", "plan", "joined"]], table["bought"].notna()
    clf = PUClassifier(scenario="ss", prior=0.333, method="linear", random_state=0)
    expected = clf.fit(x, s, table["size"], table["shop"]).predict_proba(x)
    assert PUClassifier.load("model").predict_proba(x) == pytest.approx(expected)
    assert "those of the newest period" in pulab(
        f"fit t.csv {LABEL} {FIT} --time joined --out model --scores ranked.csv"
    )
    assert "joined" not in PUClassifier.load("model").feature_names_in_
    assert pd.read_csv("ranked.csv")["score"].notna().sum() == (~s).sum()
    table.assign(size=table["size"].where(table.index != 3, -1)).to_csv("t.csv", index=False)
    assert "column 'size', row 5: the weight is missing or negative" in pulab(
        f"fit t.csv {LABEL} {FIT} --weight size", False
    )
    assert "must hold a date or a number" in pulab(f"fit t.csv {LABEL} {FIT} --time plan", succeeds=False)
