import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import datasets
import numpy as np
import pandas as pd
import pytest
from support import gaussians, png, write_files

from pulab.data.dataset import check, fetch
from pulab.data.entry import Entry, Expected
from pulab.data.splits import DROPPED, Labels
from pulab.errors import InputError
from pulab.study.config import Study, built_in


def read(folder, /, **entry):
    cache = folder / f"cache{len(list(folder.glob('cache*')))}"
    return fetch("mine", Entry(**entry), cache)


def classes(dataset):
    return Labels.load(dataset.labels).y.tolist()


class Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source, output):
        """Break off the first downloads of a file called flaky.zip."""
        content = source.read()
        self.server.served = getattr(self.server, "served", 0) + 1
        output.write(content[: len(content) // 2] if self.path == "/flaky.zip" and self.server.served < 3 else content)


@pytest.fixture
def serve_zip(tmp_path):
    """Put files into a zip archive on loopback, and return its address."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def serve(name, files):
        if files:
            with zipfile.ZipFile(tmp_path / name, "w") as archive:
                for path, content in files.items():
                    archive.writestr(path, content)
        return f"http://127.0.0.1:{server.server_port}/{name}"

    yield serve
    server.shutdown()
    server.server_close()


# Each catalog entry, on a fixture in its source's layout.

# Feature column, label column, number of classes, positive classes, file format, and whether a test split is used.
HUB_LAYOUTS = {
    "beans": ("image", "labels", 3, {2}, "parquet", True),
    "cifar10": ("img", "label", 10, {2, 3, 4, 5, 6, 7}, "parquet", True),
    "dog_food": ("image", "label", 3, {1}, "parquet", True),
    "eurosat": ("image", "label", 10, {3, 4, 7}, "parquet", False),
    "fashion_mnist": ("image", "label", 10, {0, 2, 3, 4, 6}, "parquet", True),
    "mnist": ("image", "label", 10, {1, 3, 5, 7, 9}, "parquet", True),
    "oxford_pets": ("image", "dog", 2, {0}, "parquet", False),
    "20news": ("text", "label", 20, set(range(11)), "jsonl", True),
    "imdb": ("text", "label", 2, {1}, "parquet", True),
    "poem_sentiment": ("verse_text", "label", 4, {1}, "parquet", True),
    "sms_spam": ("sms", "label", 2, {1}, "parquet", False),
}


@pytest.mark.parametrize("name", HUB_LAYOUTS)
def test_a_hub_entry(tmp_path, name):
    feature, label, count, positive, form, has_test = HUB_LAYOUTS[name]
    entry, found = built_in("catalog")[name], [i % count for i in range(60)]
    is_image = entry["kind"] == "image"
    values = [{"bytes": png(i), "path": f"{i}.png"} if is_image else f"text {i}" for i in range(60)]
    table = datasets.Dataset.from_dict({"id": range(60), feature: values, label: found})
    table = table.cast_column(feature, datasets.Image()) if is_image else table
    table = table.cast_column(label, datasets.Value("bool") if label == "dog" else datasets.ClassLabel(count))
    (tmp_path / "hub").mkdir()
    for split in ["train"] if name == "sms_spam" else ["train", "validation", "test"]:
        (table.to_json if form == "jsonl" else table.to_parquet)(tmp_path / "hub" / f"{split}.{form}")

    dataset = read(tmp_path, **{**entry, "hub": str(tmp_path / "hub")})
    assert classes(dataset) == [int(c in positive) for c in found] * (1 + has_test)
    assert (dataset.rows, dataset.test_rows) == ((60, 60) if has_test else (48, 12))
    assert dataset.read_inputs()[feature][7].as_py() == (png(7) if is_image else "text 7")


@pytest.mark.parametrize(
    "name, label, values",
    [
        ("credit", "SeriousDlqin2yrs", [0, 1]),
        ("california", "price_above_median", [False, True]),
        ("electricity", "class", ["UP", "DOWN"]),
    ],
)
def test_a_tabular_hub_entry_reads_its_own_file_by_column_name(tmp_path, name, label, values):
    entry = built_in("catalog")[name]
    table = pd.DataFrame({column: np.arange(40) + i for i, column in enumerate(entry["features"])})
    with_index = table.assign(**{label: values * 20}).to_csv()
    write_files(tmp_path, {f"hub/clf_num/{name}.csv": with_index.encode(), "hub/clf_num/other.csv": b"x\n1\n"})
    dataset = read(tmp_path, **{**entry, "hub": str(tmp_path / "hub")})
    assert classes(dataset) == [0, 1] * 20
    np.testing.assert_array_equal(dataset.read_inputs().to_pandas(), table)


def test_a_hub_datasets_classes_can_be_named(tmp_path):
    def hub(name, labels):
        features = datasets.Features(
            {"text": datasets.Value("string"), "label": datasets.ClassLabel(names=["yes", "no"])}
        )
        datasets.Dataset.from_dict({"text": ["a"] * 20, "label": labels}, features).to_parquet(
            tmp_path / name / "train.parquet"
        )
        return str(tmp_path / name)

    for positive in (True, "Yes"):
        assert classes(read(tmp_path, kind="text", hub=hub("a", [0, 1] * 10), positive=positive)) == [1, 0] * 10
    with pytest.raises(InputError, match="1 is the name of one class and the number of another"):
        read(tmp_path, kind="text", hub=hub("a", [0, 1] * 10), positive=1)
    with pytest.raises(InputError, match="row 20: '-1' is none of the classes"):  # the hub's mark for no label
        read(tmp_path, kind="text", hub=hub("b", [0, 1] * 9 + [0, -1]), positive="yes")


def test_na_stays_text_in_a_hub_csv_file(tmp_path):
    write_files(tmp_path, {"hub/train.csv": b"text,label\n" + b"NA,1\nnull,0\n" * 10})
    dataset = read(tmp_path, kind="text", hub=str(tmp_path / "hub"), positive=1)
    assert dataset.read_inputs()["text"].to_pylist() == ["NA", "null"] * 10


def test_chest_xray_has_an_archive_for_each_split(tmp_path, serve_zip):
    files = {"NORMAL/a.jpg": png(1), "PNEUMONIA/b.jpg": png(2), "README.txt": b"", "__MACOSX/NORMAL/._a.jpg": b""}
    archives = {"train": serve_zip("a.zip", {**files, "PNEUMONIA/c.jpg": png(3)}), "test": serve_zip("b.zip", files)}
    dataset = read(tmp_path, **{**built_in("catalog")["chest_xray"], "archive": archives})
    assert (classes(dataset), dataset.rows) == ([0, 1, 1, 0, 1], 3)


def test_snacks_has_its_splits_inside_one_archive(tmp_path, serve_zip):
    entry = built_in("catalog")["snacks"]
    files = {f"data/{split}/{name}/1.jpg": png(1) for split in ("train", "val", "test") for name in entry["classes"]}
    dataset = read(tmp_path, **{**entry, "archive": serve_zip("images.zip", files)})
    assert classes(dataset) == [int(i in (0, 1, 4, 7, 12, 13, 17, 19)) for i in range(20)] * 2


def test_hate_speech_has_a_file_for_each_sentence(tmp_path, serve_zip):
    labels = ["hate", "noHate", "noHate", "idk/skip", "hate", "relation"] * 10
    index = "file_id,user_id,label\n" + "".join(f"{i}_1,7,{label}\n" for i, label in enumerate(labels))
    files = {"data/annotations_metadata.csv": index, **{f"data/all_files/{i}_1.txt": f"é {i}" for i in range(60)}}
    dataset = read(tmp_path, **{**built_in("catalog")["hate_speech"], "archive": serve_zip("data.zip", files)})
    assert classes(dataset) == [1, 0, 0, DROPPED, 1, DROPPED] * 10
    assert dataset.rows + dataset.test_rows == 40
    assert dataset.read_inputs()["text"][11].as_py() == "é 11"


def test_an_interrupted_download_is_tried_again(tmp_path, serve_zip, caplog):
    caplog.set_level("INFO", "pulab")
    files = {f"{name}/{i}.png": png(i) for name in "ab" for i in range(20)}
    dataset = read(tmp_path, kind="image", positive="a", archive=serve_zip("flaky.zip", files))
    assert classes(dataset) == [1] * 20 + [0] * 20
    assert "Attempt 1" in caplog.text


def test_a_failed_download_says_how_to_supply_the_data(tmp_path, serve_zip):
    with pytest.raises(InputError, match=r"cannot download .*gone\.zip.*<data_dir>/mine/train\.parquet"):
        read(tmp_path, kind="image", positive=1, archive=serve_zip("gone.zip", None))


# Table 1


@pytest.mark.parametrize(
    "name, rows, prior",
    [
        ("20news", 11314, 0.56),
        ("imdb", 25000, 0.50),
        ("hate_speech", 8561, 0.11),
        ("sms_spam", 4459, 0.13),
        ("poem_sentiment", 892, 0.15),
        ("credit", 13371, 0.50),
        ("california", 16507, 0.50),
        ("wine", 2043, 0.51),
        ("electricity", 30779, 0.50),
        ("mnist", 60000, 0.51),
    ],
)
def test_table_1_on_the_real_data(tmp_path, shared_data, name, rows, prior):
    entry = Study(name="t", data_dir=shared_data).entry(name)
    dataset = fetch(name, entry, tmp_path)
    assert (dataset.rows, round(dataset.prior, 2)) == (rows, prior) == (entry.expect.rows, entry.expect.prior)


def test_the_bundled_wine_is_the_papers(tmp_path):
    dataset = read(tmp_path, **built_in("catalog")["wine"])
    assert (dataset.rows, dataset.read_inputs().num_columns, round(dataset.prior, 2)) == (2043, 11, 0.51)
    assert dataset.checksum == "c0e13e63e57fc03c7122"  # the record's, whose runs are found by it


@pytest.mark.parametrize("expected", [Expected(rows=161, prior=0.5), Expected(rows=160, prior=0.3)])
def test_other_data_than_expected_is_refused(tmp_path, expected):
    gaussians().to_parquet(tmp_path / "t.parquet")
    dataset = read(tmp_path, kind="tabular", positive=1, path=str(tmp_path / "t.parquet"))
    check("mine", dataset, Expected(rows=160, prior=0.5), drops_rows=False)
    with pytest.raises(InputError, match=r"found 160 training rows .*expect: null"):
        check("mine", dataset, expected, drops_rows=False)


# Local files


def read_table(folder, table, **entry):
    table.to_parquet(folder / "t.parquet")
    return read(folder, **{"kind": "tabular", "positive": 1, "path": str(folder / "t.parquet"), **entry})


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.astype({"label": float}),
        lambda table: table.astype({"label": bool}),
        lambda table: table.astype({"label": str}),
        lambda table: table.astype({"label": str}).astype({"label": "category"}),
        lambda table: table.set_index(np.arange(len(table)) ** 2),
        lambda table: table[["label", "a", "b"]],
    ],
)
def test_the_same_values_in_another_form_are_the_same_dataset(tmp_path, change):
    assert read_table(tmp_path, change(gaussians())).checksum == read_table(tmp_path, gaussians()).checksum


@pytest.mark.parametrize("column", ["a", "label"])
def test_one_changed_value_is_another_dataset(tmp_path, column):
    changed = gaussians()
    changed.loc[0, column] = 1
    assert read_table(tmp_path, changed).checksum != read_table(tmp_path, gaussians()).checksum


def test_test_columns_are_matched_by_name(tmp_path):
    gaussians().to_parquet(tmp_path / "train.parquet")
    gaussians()[["b", "label", "a"]].to_parquet(tmp_path / "test.parquet")
    inputs = read(tmp_path, kind="tabular", positive=1, path=str(tmp_path)).read_inputs()
    assert inputs[:200].equals(inputs[200:])


def test_a_file_that_is_not_parquet_is_named(tmp_path):
    write_files(tmp_path, {"t.parquet": gaussians().to_parquet()[:-20]})
    with pytest.raises(InputError, match=r"t\.parquet is not a readable Parquet file"):
        read(tmp_path, kind="tabular", positive=1, path=str(tmp_path / "t.parquet"))


@pytest.mark.parametrize(
    "file, content, message",
    [("cat/2.png", png(2)[:60], r"2\.png: not a readable image"), ("3.png", png(3), r"3\.png has no class")],
    ids=["truncated", "astray"],
)
def test_a_fault_in_an_image_folder_is_named(tmp_path, file, content, message):
    folder = write_files(tmp_path / "pets", {"cat/1.png": png(1), "dog/1.png": png(9), file: content})
    with pytest.raises(InputError, match=message):
        read(tmp_path, kind="image", positive="cat", path=str(folder))
