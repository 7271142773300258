"""The entries that are pinned to a commit, against a server on loopback with made-up files in their layouts."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
from mock_hub import zipped
from support import png

from pulab.datasets.dataset import fetch
from pulab.datasets.sources.reachable import check_source
from pulab.datasets.splits import UNKNOWN, Labels
from pulab.errors import InputError
from pulab.study.config.study import Study, built_in
from pulab.study.running.preparing import read_dataset

STUDY = Study(name="pinned", sources="pinned")
NATURAL = built_in("natural")["datasets"]
PINNED = [*built_in("leaderboard")["datasets"], *NATURAL]
ROWS = 40
COUNT = np.arange(ROWS)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def served(tmp_path):
    """From a dataset's id and its files to its entry, with the addresses turned to the server."""
    (root := tmp_path / "served").mkdir()

    def entry_of(name, files):
        for file, content in files.items():
            if callable(content):
                content(root / file)
            else:
                (root / file).write_bytes(content.encode() if isinstance(content, str) else content)
        entry = STUDY.entry(name)
        address = f"http://127.0.0.1:{server.server_port}/"
        source = (
            {"files": {f: address + f for f in entry.files}}
            if entry.files
            else {"archive": {"train": address + "a.zip"}}
        )
        return entry.model_copy(update=source)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield entry_of
        server.shutdown()


@pytest.fixture
def build(served, tmp_path):
    def build(name, files):
        dataset = fetch(name, served(name, files), tmp_path / "cache")
        return dataset.read_inputs().to_pandas(), Labels.load(dataset.labels)

    return build


@pytest.mark.parametrize("name", PINNED)
def test_every_source_of_the_leaderboard_names_a_commit_and_a_checksum(name):
    entry = STUDY.entry(name)
    assert entry.addresses and all(re.search(r"^https://.*/[0-9a-f]{40}[/.]", place) for place in entry.addresses)
    assert re.fullmatch("[0-9a-f]{20}", entry.checksum)


@pytest.mark.parametrize("name", ["kepler", "nhanes_hypertension", "coat", "bank", "waveform", "sms_spam"])
def test_the_real_data_has_the_pinned_checksum(tmp_path, shared_data, name):
    entry = Study(name="pinned", sources="pinned", data_dir=shared_data).entry(name)
    assert read_dataset(name, entry, tmp_path).checksum == STUDY.entry(name).checksum


def test_other_data_is_refused_unless_the_user_changed_the_entry(served, tmp_path):
    table = pd.DataFrame({"a": COUNT % 7, "spam": COUNT % 2})
    entry = served("spambase", {"train.csv": table.to_csv(index=False)}).model_copy(update={"expect": None})
    with pytest.raises(InputError, match="not the data that the entry is pinned to"):
        read_dataset("spambase", entry, tmp_path / "cache")
    changed = Study(name="mine", sources="pinned", catalog={"spambase": {"positive": 0}}).entry("spambase")
    assert (changed.openml, changed.checksum) == (44, None)


def test_a_file_that_is_gone_is_named_before_the_study_starts(served):
    with pytest.raises(InputError, match=r"cannot download http.*2025.csv.*<data_dir>/kepler"):
        check_source("kepler", served("kepler", {"2013.csv": ""}))


def test_another_layout_is_one_message(build):
    with pytest.raises(InputError, match=r"not laid out as the adapter 'kepler' expects .*kepoi_name"):
        build("kepler", {"2013.csv": "a\n1", "2025.csv": "a\n1"})


def test_kepler_joins_two_exports_by_name_and_keeps_a_star_on_one_side(build):
    then = pd.DataFrame(dict.fromkeys(STUDY.entry("kepler").features[:-1], COUNT))
    then = then.assign(kepid=COUNT // 2, kepoi_name=[f"K{i}" for i in COUNT])
    early = then.assign(koi_disposition=np.where(COUNT % 6, "CANDIDATE", "CONFIRMED"))
    late = then.assign(koi_disposition=np.resize(["CONFIRMED", "FALSE POSITIVE", "CANDIDATE"], ROWS), koi_period=-1)
    inputs, labels = build("kepler", {"2013.csv": "# A note\n" + early.to_csv(), "2025.csv": late[::-1].to_csv()})
    number = inputs["koi_period"].astype(int)
    assert labels.y.tolist() == np.array([1, 0, UNKNOWN])[number % 3].tolist()
    assert labels.labeled.tolist() == ((number % 6 == 0) & ~labels.is_test).tolist()
    assert labels.is_test.sum() == 12 and not {*number[labels.is_test] // 2} & {*number[~labels.is_test] // 2}
    assert set(inputs["n_koi"]) == {2}


def test_nhanes_labels_the_diagnosed_and_shows_no_blood_pressure(build):
    rdata = pytest.importorskip("rdata")
    features = STUDY.entry("nhanes_hypertension").features
    survey = pd.DataFrame(dict.fromkeys(features, COUNT * 1.0)).assign(bp_sys_mean=140.0)
    survey["svy_subpop_htn"] = 1.0 * (COUNT < 30)
    for name, step in (("htn_aware", 4), ("htn_jnc7", 3), ("cc_smoke", 2)):
        survey[name] = pd.Categorical(np.where(COUNT % step, "No", "Yes"))
    files = {"nhanes_data.rda": lambda file: rdata.write_rda(file, {"nhanes_data": survey})}
    inputs, labels = build("nhanes_hypertension", files)
    number = inputs["cc_acr"]
    assert (list(inputs), sorted(number), labels.is_test.sum()) == (list(features), list(range(30)), 9)
    assert labels.y.tolist() == ((number % 4 == 0) | (number % 3 == 0)).tolist()
    assert labels.labeled.tolist() == ((number % 4 == 0) & ~labels.is_test).tolist()


def test_coat_has_every_pair_and_is_tested_on_the_assigned_ones(build):
    files = {"train.ascii": "5 0 3\n0 4 0\n", "test.ascii": "0 4 0\n1 0 5\n"}
    sides = {"user": ("gender age location fashioninterest", 2), "item": ("gender jackettype color onfrontpage", 3)}
    for side, (names, count) in sides.items():
        files[f"{side}_features_map.txt"] = "".join(f"{name}:a\n{name}:b c\n" for name in names.split())
        files[f"{side}_features.ascii"] = "1 0 " * 4 + "\n" + ("0 1 " * 4 + "\n") * (count - 1)
    inputs, labels = build("coat", files)
    assert inputs["user"].tolist() == inputs["user_age"].tolist() == [0, 0, 0, 1, 1, 1, 0, 1, 1]
    assert inputs["item"].tolist() == [0, 1, 2, 0, 1, 2, 1, 0, 2]
    assert inputs["item_color"].tolist() == [0, 1, 1, 0, 1, 1, 1, 0, 1]
    assert labels.labeled[:6].tolist() == [1, 0, 0, 0, 1, 0]
    assert labels.y.tolist() == [*[UNKNOWN] * 6, 1, 0, 1]


def test_bc5cdr_has_a_row_for_each_token(build):
    text = "Aspirin B-Chemical 1\ncauses O 0\n\nNA B-Disease 0\nlead O 2\n"
    inputs, labels = build("bc5cdr", {"train.txt": text, "test.txt": "flu I-Disease 2\n. O 0\n"})
    assert inputs["word"].tolist() == ["Aspirin", "causes", "NA", "lead", "flu", "."]
    assert (labels.y.tolist(), labels.labeled.tolist()) == ([1, 0, 1, 0, 1, 0], [1, 0, 0, 1, 0, 0])


def test_a_species_has_its_own_sightings_and_its_survey_by_site(build):
    rdata = pytest.importorskip("rdata")

    def sites(names, first):
        count = np.arange(len(names), dtype=float) + first
        about = {"siteid": count, "spid": pd.Categorical(names), "x": count, "y": count, "occ": 1.0, "group": 1.0}
        return pd.DataFrame(about | {"rain": count, "vegsys": count % 2})

    tables = {
        "presence.rds": sites(["nsw09", "nsw14", "nsw14"], 0),
        "background.rds": sites(["pseudo"] * 3, 10),
        "sites.rds": sites(["none"] * 3, 20),
        "survey.rds": pd.DataFrame({"siteid": [22.0, 21.0, 20.0], "nsw09": 0.0, "nsw14": [1.0, 0.0, 0.0]}),
    }
    inputs, labels = build("nsw14", {file: partial(rdata.write_rds, data=table) for file, table in tables.items()})
    assert (list(inputs), inputs["rain"].tolist()) == (["rain", "vegsys"], [1, 2, 10, 11, 12, 20, 21, 22])
    assert (labels.labeled[:5].tolist(), labels.y[5:].tolist()) == ([1, 1, 0, 0, 0], [0, 0, 1])


def test_adult_has_no_header_and_a_mark_for_a_gap(build):
    row = "{}, {}, 1, a, 1, a, a, a, a, a, 0, 0, 40, a, {}\n"
    rows = [row.format(30 + i % 3, "?" if i % 2 else "Private", ">50K" if i % 5 else "<=50K") for i in range(10)]
    inputs, labels = build("adult", {"adult.data": "".join(rows) + "\n"})
    assert (inputs["workclass"].isna().tolist(), labels.y.tolist()) == ([False, True] * 5, [0, 1, 1, 1, 1] * 2)


def test_sms_spam_keeps_a_quote_and_the_end_of_a_line(build):
    inputs, labels = build("sms_spam", {"sms.tsv": 'ham\t"Hi\nspam\tWin £5\n' * 3})
    assert (inputs["sms"].tolist()[:2], labels.y.tolist()) == (['"Hi\n', "Win £5\n"], [0, 1] * 3)


def test_mnist_comes_in_its_original_order(build):
    files = {f"top/{split}/{i % 10}/{i}.png": png(i) for split in ("train", "test") for i in range(12)}
    for split in ("train", "test"):
        lines = sorted(f"{split}/{i % 10}/{i}.png,{i % 10}\n" for i in range(12))
        files[f"top/{split}.csv"] = "filepath,label\n" + "".join(lines)
    inputs, labels = build("mnist", {"a.zip": zipped(files)})
    assert (inputs["image"].tolist(), labels.y.tolist()) == ([png(i) for i in range(12)] * 2, [0, 1] * 12)
