"""What is read is what its user sees."""

import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image
from support import png, write_files

from pulab import InputError
from pulab.datasets.contents import read_contents
from pulab.datasets.entry import Entry
from pulab.study.config.loading import load_study
from pulab.tables.columns import dates, numbers
from pulab.tables.columns.images import as_shown, open_upright

SHADES = np.arange(0, 256, 5, dtype=np.uint8).reshape(4, 13)


def read(path, **entry):
    return read_contents("mine", Entry(**{"kind": "tabular", "positive": "1", "path": str(path), **entry}), path)


def test_a_yaml_value_is_what_was_typed(tmp_path):
    entry = "{bundled: wine, kind: tabular, positive: [010, 1.10, 12:30, 0x1F, 1_0, 7], types: {007: category}}"
    text = (
        f"name: 007\nseeds: 010\ntraining: {{beta: 1.0e-3}}\ncatalog: {{d: {entry}}}\nsweep: {{vpu.mixup_alpha: 0.50}}"
    )
    (tmp_path / "s.yaml").write_text(text)
    study = load_study({}, [tmp_path / "s.yaml"])
    assert study.catalog["d"].positive == ("010", "1.10", "12:30", "0x1F", "1_0", "7")
    assert (study.name, study.seeds, study.training.beta, list(study.catalog["d"].types)) == ("007", 10, 0.001, ["007"])
    assert study.settings[0].name == "vpu.mixup_alpha=0.5"


def saved(pixels, form="PNG", **options):
    file = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(file, form, **options)
    return file.getvalue()


def palette():
    image = Image.fromarray(255 - SHADES, "P")
    image.putpalette([0] * 768)
    return saved(image, transparency=bytes(range(256)))


@pytest.mark.parametrize(
    "file",
    [
        saved(np.dstack([np.zeros((4, 13, 3), np.uint8), 255 - SHADES])),
        saved(np.dstack([0 * SHADES, 255 - SHADES])),
        saved(np.dstack([np.full((4, 13, 3), 255, np.uint8), SHADES])),
        palette(),
        saved(SHADES.astype(np.uint16) * 257),
        saved(SHADES.astype(np.uint16) * 257, "PPM"),
        saved(SHADES.astype(np.int32) * 1000 - 5000, "TIFF"),
        saved(SHADES.astype(np.float32) / 255, "TIFF"),
        saved(Image.fromarray(SHADES).convert("CMYK"), "TIFF"),
    ],
    ids=["black on nothing", "grey", "white on nothing", "palette", "16 bits", "PGM", "32 bits", "floats", "CMYK"],
)
def test_an_image_has_the_shades_that_a_viewer_shows(file):
    shown = np.asarray(open_upright(as_shown(file)).convert("RGB"), int)
    assert np.abs(shown - SHADES[..., None]).max() <= 1


def test_an_opaque_image_keeps_its_bytes_and_so_its_runs():
    assert all(as_shown(png(9, mode=mode)) == png(9, mode=mode) for mode in ("RGB", "RGBA", "L", "P"))


@pytest.mark.parametrize("form", ["USD {}", "{} EUR", "CHF{}", "R$ {}", "US${}", "{} zł", "{} kr."])
def test_an_amount_with_its_currency(form):
    texts = pa.chunked_array([[form.format("1,234.50"), form.format("-2"), "GBP 3", "SKU 4"]])
    np.testing.assert_array_equal(numbers.parse(texts, "point"), [1234.5, -2, np.nan, np.nan])


def test_a_fraction_of_a_second_leaves_a_date_a_date():
    assert dates.parse(pa.chunked_array([["13.01.1970 12:00:00.250"]]), "dmy") == pytest.approx([12.5], abs=1e-5)


@pytest.mark.parametrize("place", [0, 40, 100])
@pytest.mark.parametrize("has_average", [False, True])
def test_a_row_of_totals_is_refused_wherever_it_stands(pulab, tmp_path, place, has_average):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"amount": rng.gamma(2, 100, 100).round(2), "age": rng.integers(20, 70, 100)})
    summary = table.agg(["sum", "mean"] if has_average else ["sum"]).round(2)
    table["label"] = np.arange(100) % 2
    pd.concat([table[:place], summary, table[place:]]).to_csv("t.csv", index=False)
    message = f"', row {place + 2}: this row is the total of the others"
    assert message in pulab("fit t.csv --label label --scenario ss", succeeds=False)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.csv")


def test_heavy_tails_pass_for_no_total(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(50):
        table = pd.DataFrame({"claim": rng.pareto(1, 200).round(2), "label": np.arange(200) % 2})
        table.to_csv(tmp_path / "t.csv", index=False)
        assert len(read(tmp_path / "t.csv").inputs) == 200


def test_what_a_folder_holds_beside_its_data_is_named(tmp_path):
    photos = {f"{split}/{name}/1.png": png(9) for split in ("train", "test", "validation") for name in "01"}
    warnings = read(write_files(tmp_path, photos | {"train/scan.heic": b""}), kind="image").warnings
    assert "'scan.heic'" in warnings[0] and "not 'validation'" in warnings[1]


def test_test_rows_that_training_has_are_counted(tmp_path):
    table = pd.DataFrame({"a": np.arange(60) / 7, "label": np.arange(60) % 2})
    table[:40].to_csv(tmp_path / "train.csv", index=False)
    table[33:].to_csv(tmp_path / "test.csv", index=False)
    assert read(tmp_path).notes[-1].startswith("7 test rows have a duplicate in the training split")


def test_a_stray_cell_is_named(tmp_path):
    book = openpyxl.Workbook()
    for row in [["a", "label"], [1, 0], [2, 1]]:
        book.active.append(row)
    book.active["XFD1048576"] = "x"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="cell XFD1048576: it lies far from the table"):
        read(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    "lines, message",
    [
        ([json.dumps({"label": 1, f"k{n}": 1}) for n in range(6000)], "keys, and each only a few"),
        (['{"label": 1, "a": ' + "9" * 5000 + "}"], "row 1: a number has thousands of digits"),
    ],
    ids=["keys", "digits"],
)
def test_json_past_a_limit_is_refused(tmp_path, lines, message):
    (tmp_path / "t.jsonl").write_text("\n".join(lines))
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.jsonl")


@pytest.mark.parametrize("cells", [[f"{n % 40} kg" for n in range(100)], [*map(str, range(30)), *["unknown"] * 70]])
def test_numbers_never_become_categories_unasked(tmp_path, cells):
    pd.DataFrame({"weight": cells, "label": np.arange(100) // 3 % 2}).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match=r"column 'weight', row \d+: '(0 kg|unknown)' is no plain number"):
        read(tmp_path / "t.csv")
    assert read(tmp_path / "t.csv", types={"weight": "category"}).categorical == [0]
