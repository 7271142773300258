"""The entries that are pinned to a commit, against a server on loopback with made-up files in their layouts."""

import json
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
from mock_hub import zipped
from scipy.spatial.distance import pdist
from support import png

from pulab.datasets.dataset import fetch
from pulab.datasets.sources.reachable import check_source
from pulab.datasets.splits import UNKNOWN, Labels
from pulab.errors import InputError
from pulab.study.config.study import Study, built_in
from pulab.study.running.preparing import read_dataset

STUDY = Study(name="pinned", sources="pinned")
# By plain table: its source's column of classes, some of its classes, and which of these are positive.
TABLES = {
    "abalone": ("Class", "1 2 3", "3"),
    "biodeg": ("Class", "1 2", "2"),
    "caravan": ("Purchase", "No Yes", "Yes"),
    "card_default": ("y", "0 1", "1"),
    "cardiotocography": ("Class", "1 2 3", "2 3"),
    "cmc": ("Class", "1 2 3", "2 3"),
    "compas": ("twoyearrecid", "0 1", "1"),
    "coupon": ("Y", "0 1", "1"),
    "dropout": ("Status", "Dropout Enrolled Graduate", "Dropout"),
    "fars": ("INJURY_SEVERITY", "No_Injury Fatal_Injury Unknown", "Fatal_Injury"),
    "german": ("Class", "1 2", "2"),
    "heloc": ("RiskPerformance", "0 1", "1"),
    "house_16h": ("binaryClass", "N P", "P"),
    "internet_ads": ("y", "0 1", "1"),
    "magic": ("Class", "1 2", "1"),
    "marketing": ("14", "1 7 8 9", "8 9"),
    "mfeat": ("Class", "1 2 3 4 5 6 7 8 9 10", "1 3 5 7 9"),
    "page_blocks": ("Class", "1 2 3 4 5", "2 3 4 5"),
    "pendigits": ("Class", "1 2 3 4 5 6 7 8 9 10", "1 3 5 7 9"),
    "phishing": ("Result", "-1 1", "-1"),
    "phoneme": ("Class", "1 2", "2"),
    "pol": ("binaryClass", "N P", "P"),
    "satellite": ("y", "0 1", "1"),
    "semeion": ("Class", "1 2 3 4 5 6 7 8 9 10", "1 3 5 7 9"),
    "shoppers": ("Revenue", "FALSE TRUE", "TRUE"),
    "skillcraft": ("LeagueIndex", "1 5 6 7 8", "6 7 8"),
    "splice": ("Class", "1 2 3", "1 2"),
    "steel_plates": ("Class", "1 2", "2"),
    "theorem": ("Class", "1 2 3 4 5 6", "1 2 3 4 5"),
    "yeast": ("Class", "1 2 10", "1"),
}
LATER_TRUTH = ["fermi_pulsar", "kev", "disease_genes", "bat_hosts", "buggy_commits", "drug_target", "docred"]
NATURAL = [name for name, entry in built_in("catalog").items() if "labeled" in entry]
PINNED = [*built_in("pinned"), *TABLES, *NATURAL]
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


@pytest.mark.parametrize(
    "name", ["kepler", "nhanes_hypertension", "coat", "adult", "bank", "waveform", "sms_spam", *TABLES, *LATER_TRUTH]
)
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


def as_arff(table, nominal):
    kinds = {
        name: f"{{{','.join(map(str, table[name].unique()))}}}" if name in nominal else "numeric" for name in table
    }
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    return f"% A note\n@relation table\n\n{header}\n@data\n{table.to_csv(header=False, index=False)}"


@pytest.mark.parametrize("name", TABLES)
def test_a_plain_table_has_its_classes_and_its_categories(build, name):
    label, classes, positive = TABLES[name]
    entry = STUDY.entry(name)
    columns = [f"V{i}" for i in range(1, 14)] if name == "marketing" else entry.features or ["size", *entry.types]
    table = pd.DataFrame(dict.fromkeys(columns, COUNT % 7 + 10))
    table[label] = np.resize(classes.split(), ROWS)
    files = {
        "train.arff": as_arff(table, [label, *entry.types]),
        "train.csv": table.to_csv(index=False, header=name != "marketing"),
        "train.npz": lambda file: np.savez(file, X=table[["size"] * 2], y=table[label].astype(int)),
    }
    inputs, labels = build(name, {file: files[file] for file in entry.files})
    assert labels.y.tolist() == table[label].isin(positive.split()).tolist()
    assert list(inputs) == (["X", "X"] if "train.npz" in entry.files else list(columns))
    assert [column for column, least in inputs.min().items() if least == 0] == list(entry.types)  # as codes


def test_arff_has_comments_quotes_missing_values_and_keels_ranges(build):
    header = "@RELATION t\n@ATTRIBUTE 'a b' real [0.0,9.0]\n@attribute code{10,20}\n@attribute word {None,'x, y'}\n"
    rows = "1.5, 10, None, 1\r\n% A note\n?, 20, 'x, y', 2\r\n"
    inputs, labels = build(
        "magic", {"train.arff": f"{header}@attribute Class {{1,2}}\n@inputs code\n@DATA\n{rows * 3}"}
    )
    expected = pd.DataFrame({"a b": [1.5, np.nan] * 3, "code": [0.0, 1.0] * 3, "word": [0.0, 1.0] * 3})
    pd.testing.assert_frame_equal(inputs, expected)
    assert labels.y.tolist() == [1, 0] * 3


@pytest.mark.parametrize("content", ["a,b\n1,2\n", "@attribute a real\n@data\n1,2\n"])
def test_a_file_that_is_no_arff_is_one_message(build, content):
    with pytest.raises(InputError, match="not laid out as the adapter 'arff' expects"):
        build("magic", {"train.arff": content})


def test_max_rows_keeps_the_same_random_rows_in_their_order_and_names_a_faulty_one(served, tmp_path):
    def read(sizes, folder):
        table = pd.DataFrame({"size": sizes, "binaryClass": np.resize(["N", "P"], ROWS)})
        entry = served("pol", {"train.csv": table.to_csv(index=False)}).model_copy(update={"max_rows": 15})
        return fetch("pol", entry, tmp_path / folder).read_inputs()["size"].to_numpy()

    kept = (read(COUNT + 0.5, "first") - 0.5).astype(int)
    assert len(kept) == 15 and (np.diff(kept) > 0).all() and kept[-1] - kept[0] > 15
    with pytest.raises(InputError, match=f"row {kept[-1] + 2}: 'many' is not a number"):
        read(np.where(kept[-1] == COUNT, "many", COUNT.astype(str)), "second")


def test_a_target_group_is_the_distinct_sites_of_the_species_of_one_group(build):
    rdata = pytest.importorskip("rdata")
    rain = np.array([1.0, 2, 2, 3, 4])
    seen = {"spid": pd.Categorical(["awt06", "awt06", "awt08", "awt08", "awt30"]), "x": rain, "y": rain, "rain": rain}
    tables = {
        "presence.rds": pd.DataFrame(seen | {"siteid": 0.0, "occ": 1.0, "group": pd.Categorical([*"bbbbp"])}),
        "background.rds": pd.DataFrame({"rain": [9.0]}),
        "sites.rds": pd.DataFrame({"siteid": [1.0, 2.0], "rain": [5.0, 6.0]}),
        "survey.rds": pd.DataFrame({"siteid": [1.0, 2.0], "awt06": [0.0, 1.0]}),
    }
    inputs, labels = build("awt06_tg", {file: partial(rdata.write_rds, data=table) for file, table in tables.items()})
    assert (inputs["rain"].tolist(), labels.labeled[:5].tolist()) == ([1, 2, 1, 2, 3, 5, 6], [1, 1, 0, 0, 0])


def test_a_pulsar_is_followed_through_the_catalogs_by_its_names(build):
    rdata = pytest.importorskip("rdata")
    measured = [name for name in STUDY.entry("fermi_pulsar").features if not name.startswith("hardness")]
    early = pd.DataFrame(dict.fromkeys(measured, 100.0), range(6)).assign(Flux100_300=300.0, Flux1000=0.0)
    early = early.assign(Source_Name=[f"2 {name}" for name in "abcdef"], CLASS1=["PSR", "psr", " ", " ", " ", "bzb"])
    catalogs = {
        "FGL2": early,
        "FGL3": pd.DataFrame({"X2FGL_Name": ["2a", "2c", "2f", "2f"], "Source_Name": ["3a", "3c", "3f", "3g"]}),
        "FGL4DR2": pd.DataFrame(
            {"ASSOC_FGL": ["3 a", "3 c", "2 d", "2 e", "3 f"], "CLASS1": ["psr", "PSR", "bll", "unk", "psr"]}
        ),
    }
    files = {}
    for name, table in catalogs.items():
        factors = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
        files[f"{name}.rdata"] = partial(rdata.write_rda, data={name: factors})
    inputs, labels = build("fermi_pulsar", files)
    assert (labels.labeled.tolist(), labels.y.tolist()) == ([1, 1, 0, 0, 0, 0], [1, 1, 1, 0, UNKNOWN, UNKNOWN])
    assert inputs.loc[0, ["Flux300_1000", "hardness_300_1000", "GLON"]].tolist() == [2, -0.5, 100]
    assert inputs["Flux1000"].isna().all()


def test_a_vulnerability_is_labeled_if_it_was_exploited_by_2021(build):
    def feed(*numbers):
        vector = dict.fromkeys(STUDY.entry("kev").features[:8], "HIGH") | {"baseScore": 7.5}
        products = [{"vulnerable": flag, "cpe23Uri": f"cpe:2.3:a:{flag}:x"} for flag in (False, True, True)]
        about = {
            "problemtype": {"problemtype_data": [{"description": []}]},
            "references": {"reference_data": [{"url": "exploit-db/1", "tags": ["Exploit", "VDB Entry"]}] * 3},
            "description": {"description_data": [{"value": "Bad."}]},
        }
        items = [
            {
                "cve": about | {"CVE_data_meta": {"ID": f"CVE-{number}"}},
                "impact": {"baseMetricV3": {"cvssV3": vector}} if number else {},
                "configurations": {"nodes": [{"children": [{"cpe_match": products}]}]},
                "publishedDate": f"{2016 + number}-01-01T00:00Z",
            }
            for number in numbers
        ]
        return zipped({"feed.json": json.dumps({"CVE_Items": items})})

    exploited = "cveID,dateAdded\nCVE-1,2021-12-31\nCVE-2,2022-01-01\n"
    files = {"2017.zip": feed(0, 1), "2018.zip": feed(2), "2019.zip": feed(3), "exploited.csv": exploited}
    inputs, labels = build("kev", files)
    assert (labels.labeled.tolist(), labels.y.tolist()) == ([1, 0, 0], [1, 1, 0])
    counts = [
        "published_year",
        "configurations",
        "description_length",
        "refs_vdb_entry",
        "refs_exploitdb",
        "refs_patch",
    ]
    assert inputs.loc[0, counts].tolist() == [2017, 2, 4, 3, 3, 0]


def test_a_gene_is_labeled_by_the_first_release_and_positive_by_the_second(build):
    entry = STUDY.entry("disease_genes")
    genes = pd.DataFrame({"entrez": [1, 2, 2, None, 3, 4], "symbol": [*"ABCDEF"]})
    files = {file: "B\nF\n" if file == "kinases.tsv" else "A\n" for file in entry.files} | {
        "genes.csv": genes.assign(**dict.fromkeys(entry.features[:10], range(6))).to_csv(),
        "2020.txt": "#Format: one cell\nHP:0012759\tx\t1\tA\nHP:0000002\tx\t3\tE\n",
        "2025.txt": "a\tb\tc\nHP:0012759\tx\t1\nHP:0012759\tx\t4\n",
    }
    inputs, labels = build("disease_genes", files)
    assert (inputs["pLI"].tolist(), inputs["kinases"].tolist()) == ([0, 1, 4, 5], [0, 1, 0, 1])
    assert (labels.labeled.tolist(), labels.y.tolist()) == ([1, 0, 0, 0], [1, 0, 0, 1])


def test_bats_are_joined_by_their_names_and_grouped_by_genus(build):
    traits = pd.DataFrame({"MSW05_Genus": [*"AABB"], "MSW05_Species": [*"xyxy"]})
    traits = traits.assign(**dict.fromkeys(STUDY.entry("bat_hosts").features, range(4)))
    hosts = "Sp,Training data,New data\nB y,Unreported,Unreported\nA y,Unreported,New data\nA x,Reported,Reported\n"
    inputs, labels = build("bat_hosts", {"traits.csv": traits.to_csv(index=False), "hosts.csv": hosts})
    assert (inputs["torp"].tolist(), labels.groups.tolist()) == ([0, 1, 3], [0, 0, 1])
    assert (labels.labeled.tolist(), labels.y.tolist()) == ([1, 0, 0], [1, 1, 0])


def test_a_commit_is_labeled_if_its_bug_was_fixed_before_2014(build):
    entry = STUDY.entry("buggy_commits")
    days = pd.to_datetime(["2011-06-01", "2013-12-01", "2013-12-01", "2013-12-31", "2014-02-01"])
    commits = pd.DataFrame({"timestamp": days.as_unit("s").astype(int), "daystofix": [1, 30, 32, 0, 1]})
    commits = commits.assign(containsbug=[True, True, True, False, True], **dict.fromkeys(entry.features[:14], 1))
    inputs, labels = build("buggy_commits", dict.fromkeys(entry.files, commits.to_csv(index=False).replace(",", ", ")))
    assert (labels.labeled.tolist(), labels.y.tolist()) == ([1, 0, 0] * 3, [1, 1, 0] * 3)
    assert (inputs["days_before_cut"].tolist(), inputs["project"].nunique()) == ([31, 31, 1] * 3, 3)


def test_a_drugs_coordinates_keep_the_distances_that_its_similarities_imply(build):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(18, 16))
    drugs, targets = ([f"{kind}{i:02}" for i in range(18)] for kind in "Dh")
    late = rng.random((18, 18)) < 0.4
    early = late & (rng.random((18, 18)) < 0.5)
    matrices = {
        "drugs.txt": pd.DataFrame(points @ points.T, drugs, drugs),
        "targets.txt": pd.DataFrame(4 * points @ points.T, targets, targets),
        "2008.txt": pd.DataFrame(1 * early, targets, drugs),
        "2022.txt": pd.DataFrame(1 * late, targets, drugs),
    }
    inputs, labels = build("drug_target", {file: matrix.to_csv(sep="\t") for file, matrix in matrices.items()})
    assert (labels.labeled.tolist(), labels.y.tolist()) == (early.ravel().tolist(), late.ravel().tolist())
    assert labels.groups.tolist() == list(range(18)) * 18
    assert pdist(inputs.filter(like="drug")[:18]) == pytest.approx(pdist(points), rel=1e-4)
    assert pdist(inputs.filter(like="target")[::18]) == pytest.approx(2 * pdist(points), rel=1e-4)


def test_docred_describes_each_pair_of_entities_by_their_nearest_mentions(build):
    def texts(*related):
        ann = [{"sent_id": 0, "pos": [0, 1], "type": "PER"}, {"sent_id": 1, "pos": [0, 1], "type": "PER"}]
        entities = [ann, [{"sent_id": 1, "pos": [4, 6], "type": "LOC"}], [{"sent_id": 0, "pos": [2, 3], "type": "ORG"}]]
        sentences = [["Ann", "of", "Acme", "."], ["Ann", "was", ",", "in", "New", "York"]]
        labels = [{"h": head, "t": tail} for head, tail in related]
        return json.dumps([{"title": "Ann", "vertexSet": entities, "sents": sentences, "labels": labels}])

    inputs, labels = build("docred", {"original.json": texts((0, 1)), "scratch.json": texts((0, 1), (2, 0))})
    assert (labels.labeled.tolist(), labels.y.tolist()) == ([1, 0, 0, 0, 0, 0], [1, 0, 0, 0, 1, 0])
    expected = {"head_mentions": 2, "head_first": 0, "tail_first": 8, "tail_words": 2, "offset": 4, "commas": 1}
    expected |= {"sentences_apart": 0, "shared_sentences": 1, "word_was": 1, "word_of": 0}
    assert inputs.loc[0, list(expected)].to_dict() == expected
