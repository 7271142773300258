"""What the author of an image method gets, and the image track's configs at a tiny size."""

import gzip
import struct

import numpy as np
import pytest
import torch
from PIL import Image
from support import example, snakemake

from pulab import InputError, load_results, run_study
from pulab.datasets.dataset import fetch
from pulab.datasets.entry import Entry
from pulab.methods import NNPU, Algorithm, Augmentation, Backbone, algorithm_spec
from pulab.methods.registry import SPECS
from pulab.study.config.study import Study, built_in
from pulab.tables.columns.images import open_upright

SHAPE = 3, 16, 18
TRAINING = {"network": "lenet", "epochs": 2, "batch_size": 16}


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    rng = np.random.default_rng(0)
    for name, brightest in ("dark", 120), ("light", 255):
        (folder / name).mkdir()
        for number in range(50):
            pixels = rng.integers(brightest, size=(16, 18, 3), dtype=np.uint8)
            Image.fromarray(pixels).save(folder / name / f"{number}.png")
    return {"mine": {"path": str(folder), "kind": "image", "positive": "light"}}


@pytest.fixture
def study(catalog, tmp_path):
    def study(add=(), methods="nnpu_ss", **training):
        config = {"catalog": catalog, "datasets": "mine", "encoders": {"image": "pixels"}, "methods": methods}
        config |= {"scenarios": "ss", "wrong_forms": [], "label_frequencies": 0.5, "seeds": 1}
        return run_study(config | {"training": TRAINING | training}, tmp_path, add=add, progress=False).runs

    return study


@pytest.mark.parametrize("network, shape", [("lenet", SHAPE), ("own", SHAPE), ("mlp", (3 * 16 * 18,))])
def test_an_algorithm_gets_rows_as_its_network_takes_them(study, network, shape):
    class Looking(Algorithm):
        def loss(self, x, batch):
            assert self.parts.data.image_shape == SHAPE
            views = x, self.parts.augment(x, strong=True), self.parts.data.x(batch.index)
            assert {view.shape[1:] for view in views} == {shape}
            assert torch.equal(self.network.predict(x), self.network.predict(x.flatten(1)))
            return NNPU.loss(self.network(x), batch, self.parts.settings)

        def end_epoch(self, data, progress):
            data.scores(self.score)

        def score(self, x):
            assert x.shape[1:] == shape
            return self.network(x) - 10

    own = Backbone("own", lambda shape: torch.nn.Sequential(torch.nn.Conv2d(3, 2, 9), torch.nn.Flatten()))
    runs = study([algorithm_spec(Looking, name="looking"), own], network=network, augmentation="weak")
    assert set(runs["method"]) == {"nnpu_ss", "looking_ss"}


@pytest.mark.parametrize("network", ["lenet", "mlp"])
def test_losses_and_algorithms_train_on_a_plug_ins_views_and_are_scored_on_the_images(study, network):
    def other_class(x):
        assert x.shape[1:] == SHAPE
        return x * torch.where(x.amax((1, 2, 3), keepdim=True) > 0.5, 120 / 255, 255 / 120)

    class Naive(Algorithm):
        def loss(self, x, batch):
            return torch.nn.functional.binary_cross_entropy_with_logits(self.network(x), batch.is_labeled.float())

    def aucs(*add, **training):
        terms = {"network": network, "hidden": 8, "epochs": 15, "learning_rate": 3e-3}
        return study([*add, algorithm_spec(Naive, name="own")], "oracle", **terms, **training)["auc"]

    assert aucs().min() > 0.9
    assert aucs(Augmentation("mine", other_class), augmentation="mine").max() < 0.1


def test_an_edit_of_an_augmentation_changes_the_keys_of_the_runs_that_use_it(study):
    views = [Augmentation("mine", lambda x: x.flip(2)), Augmentation("mine", lambda x: x.flip(3))]
    assert len({study([view], augmentation="mine")["key"][0] for view in views}) == 2
    assert len({study(add)["key"][0] for add in ([], views[:1])}) == 1


@pytest.mark.parametrize(
    "view, name, message",
    [
        (Augmentation("mine", abs), "mime", "training.augmentation.*did you mean 'mine'"),
        (Augmentation("weak", abs), "weak", "'weak' is taken"),
        (Augmentation("mine", lambda x: x[..., 1:]), "mine", r"shape \(16, 3, 16, 18\); got .* \(16, 3, 16, 17\)"),
        (Augmentation("mine", lambda x: x.numpy()), "mine", "must return a tensor like its batch.*got ndarray"),
    ],
)
def test_a_wrong_augmentation_is_explained(study, view, name, message):
    with pytest.raises(InputError, match=message):
        study([view], augmentation=name)


def test_the_manuals_augmentation_runs(study, tmp_path):
    (tmp_path / "erasing.py").write_text(example("own-methods.md", "Augmentation(")[0], encoding="utf-8")
    assert set(study(["erasing.py"], augmentation="erasing")["status"]) == {"ok"}


def tiny(name, catalog, **keys):
    config = built_in(name) | {"catalog": catalog, "datasets": ["mine"], "seeds": 1, "device": "cpu", "record": None}
    return config | {"training": config["training"] | {"epochs": 2, "batch_size": 40}} | keys


def test_the_gpus_study_runs_through_the_workflow(catalog, tmp_path):
    config = tiny("cifar_resnet", catalog, methods=["nnpu_ss", "nnpu_cc"], scenarios="cc", label_frequencies=0.7)
    snakemake(tmp_path, config | {"selection": config["selection"] | {"trials": 2}})
    runs = load_results(tmp_path / "results/cifar_resnet").runs
    assert runs[["network", "optimizer", "status"]].drop_duplicates().values.tolist() == [["resnet32", "adamw", "ok"]]
    assert (tmp_path / "results/cifar_resnet/report.html").exists()


def test_the_track_trains_every_neural_method(catalog, tmp_path):
    config = tiny("image_track", catalog, scenarios="ss", label_frequencies=0.7, wrong_forms=[])
    runs = run_study(config | {"selection": config["selection"] | {"trials": 1}}, tmp_path, progress=False).runs
    neural = {name for name, spec in SPECS.items() if "network" in spec.reads and "negatives" not in spec.needs}
    assert {method.removesuffix("_ss") for method in runs["method"]} == neural - {"nnpu_reseeded"}  # a control
    assert set(runs["status"]) == {"ok"}


def test_the_configs_share_their_methods_and_their_data():
    track, full, check = map(built_in, ["image_track", "cifar_resnet", "pu_bench_fashion"])
    assert track["methods"] == full["methods"] and track["catalog"] == full["catalog"] | check["catalog"]


def write_idx(folder):
    folder.mkdir(exist_ok=True)
    pixels = np.random.default_rng(0).integers(256, size=(20, 4, 5), dtype=np.uint8)
    labels = np.arange(20, dtype=np.uint8) % 2
    for split, rows in ("train", slice(12)), ("t10k", slice(12, 20)):
        for kind, array in ("images-idx3", pixels[rows]), ("labels-idx1", labels[rows]):
            header = struct.pack(f">{1 + array.ndim}I", 0x800 + array.ndim, *array.shape)
            (folder / f"{split}-{kind}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes()))
    return pixels


def test_data_dir_takes_the_files_that_an_entry_would_download(tmp_path):
    pixels = write_idx(tmp_path / "mine")
    files = built_in("image_track")["catalog"]["fashion_mnist"]["files"]
    catalog = {"mine": {"files": files, "adapter": "idx", "kind": "image", "positive": 1}}
    study = Study(name="t", datasets=["mine"], catalog=catalog, data_dir=tmp_path)
    dataset = fetch("mine", study.entry("mine"), tmp_path / "cache")
    np.testing.assert_array_equal([open_upright(file.as_py()) for file in dataset.read_inputs().column(0)], pixels)

    (tmp_path / "mine/t10k-labels-idx1-ubyte.gz").unlink()
    assert study.entry("mine").adapter is None


def test_idx_files_give_their_pixels_and_a_cut_one_is_named(tmp_path):
    pixels = write_idx(tmp_path)
    entry = Entry(path=str(tmp_path), adapter="idx", kind="image", positive=1)
    dataset = fetch("mine", entry, tmp_path / "cache")
    assert (dataset.rows, dataset.test_rows, dataset.prior) == (12, 8, 0.5)
    np.testing.assert_array_equal([open_upright(file.as_py()) for file in dataset.read_inputs().column(0)], pixels)

    cut = tmp_path / "t10k-images-idx3-ubyte.gz"
    cut.write_bytes(cut.read_bytes()[:60])
    with pytest.raises(InputError, match=r"t10k-images-idx3-ubyte\.gz is not a whole gzipped IDX file"):
        fetch("mine", entry, tmp_path / "other")
