import hashlib
import io
import json
import shutil
import struct
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pytest
import torch
from PIL import Image, ImageOps
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from support import ROOT, png, write_files
from transformers import AutoModel, CLIPConfig, CLIPImageProcessorPil, CLIPModel, ViTImageProcessorPil

from pulab._support.files import digest
from pulab._support.runtime import Runtime
from pulab.datasets.dataset import fetch
from pulab.datasets.entry import Entry
from pulab.datasets.features import embed
from pulab.encoders import stream
from pulab.encoders.model_files import fetch_model
from pulab.encoders.settings import ImageEncoder, TextEncoder
from pulab.encoders.signature import Signature
from pulab.errors import InputError
from pulab.study.storage.results import Results
from pulab.tables.columns.images import open_upright

TEXTS = ["", "NA", *(("the quick brown fox " * 20)[: (7 * i) % 300] for i in range(1, 150))]


def encode(folder, values, encoder, precision="fp32", threads=1):
    path, runtime = folder / "features.npy", Runtime("cpu", precision)
    used = stream.encode_to_file("mine", pa.chunked_array([values]), encoder, encoder.model, runtime, path, threads)
    return np.load(path), used


def test_texts_get_the_librarys_embeddings_in_their_own_order(tmp_path, text_model):
    ours, _ = encode(tmp_path, TEXTS, TextEncoder(model=str(text_model)))
    np.testing.assert_allclose(ours, SentenceTransformer(str(text_model), device="cpu").encode(TEXTS), atol=1e-5)


def test_threads_change_no_embedding(tmp_path, text_model):
    one, three = (encode(tmp_path, TEXTS, TextEncoder(model=str(text_model)), threads=n)[0] for n in (1, 3))
    np.testing.assert_array_equal(one, three)


@pytest.fixture(scope="module")
def minilm():
    try:
        return fetch_model(TextEncoder().model, "text").folder
    except InputError:
        pytest.skip("MiniLM cannot be downloaded")


def test_minilm_has_the_records_checksum_with_other_files_and_when_saved_again(tmp_path, minilm):
    recorded = Results.read(ROOT / "results/reference/paper").datasets["imdb"]["encoder"]["checksum"]
    write_files(shutil.copytree(minilm, tmp_path / "whole"), {"data_config.json": b"[]"})
    model = SentenceTransformer(minilm, device="cpu")
    model.save(str(tmp_path / "saved"))
    model.max_seq_length = 255
    model.save(str(tmp_path / "shorter"))
    checksums = [fetch_model(str(tmp_path / name), "text").checksum for name in ("whole", "saved", "shorter")]
    assert [checksum == recorded for checksum in checksums] == [True, True, False]


@pytest.mark.parametrize("file", ["data_config.json", "notes.txt", "config.json", "tokenizer_config.json"])
def test_only_the_files_that_a_loader_reads_name_an_encoder(tmp_path, text_model, file):
    edited = write_files(shutil.copytree(text_model, tmp_path / "edited"), {file: b"{}"})
    before, after = (fetch_model(str(folder), "text") for folder in (text_model, edited))
    assert (before.checksum == after.checksum) == (file in ("data_config.json", "notes.txt"))
    # The checksum of pulab 0.1.0, under which its runs and models are stored.
    hashes = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in edited.iterdir()}
    assert after.checksum_of_all == digest(hashes)


def test_a_signature_notices_a_weight_that_no_probe_reads(tmp_path, text_model):
    edited = shutil.copytree(text_model, tmp_path / "edited")
    weights = load_file(text_model / "model.safetensors")
    weights["embeddings.word_embeddings.weight"][4, 0] += 1  # the mask token's
    save_file(weights, edited / "model.safetensors")
    before, after = (Signature.of(str(folder), "text") for folder in (text_model, edited))
    assert before.probes == after.probes and not before.matches(after)


@pytest.mark.parametrize("kind", ["text", "image"])
def test_weights_under_other_names_are_refused_and_an_unused_head_is_not(tmp_path, text_model, image_model, kind):
    original = text_model if kind == "text" else image_model
    folder = shutil.copytree(original, tmp_path / "model")
    encoder = TextEncoder(model=str(folder)) if kind == "text" else ImageEncoder(model=str(folder), size=32)
    values = ["abc"] if kind == "text" else [png(0)]
    expected, _ = encode(tmp_path, values, encoder)
    used = {name: weight for name, weight in load_file(original / "model.safetensors").items() if "pooler" not in name}
    save_file({**used, "classifier.weight": torch.ones(2, 2)}, folder / "model.safetensors")
    np.testing.assert_array_equal(encode(tmp_path, values, encoder)[0], expected)
    save_file(
        {name.replace("encoder.", "body."): weight for name, weight in used.items()}, folder / "model.safetensors"
    )
    with pytest.raises(InputError, match=r"its files lack \d+ weights of a \w+Model, which would be random"):
        encode(tmp_path, values, encoder)


def test_features_are_unmapped_before_they_are_renamed(tmp_path, monkeypatch):
    def replace_as_on_windows(source, target):
        assert str(source) not in [mapped.path for mapped in psutil.Process().memory_maps()]
        return source.rename(target)

    monkeypatch.setattr(Path, "replace", replace_as_on_windows)
    stream.write_embeddings("mine", Doubler(), pa.chunked_array([range(3)]), tmp_path / "features.npy", threads=1)
    assert np.load(tmp_path / "features.npy").ravel().tolist() == [0, 2, 4]


def test_minilm_in_bf16_keeps_its_embeddings(tmp_path, minilm):
    texts = ["Win a free prize now!", "See you at six.", "A long and winding review. " * 80]
    ours, precision = encode(tmp_path, texts, TextEncoder(model=minilm), "bf16")
    theirs = SentenceTransformer(minilm, device="cpu").encode(texts)
    assert (ours.shape, precision) == ((3, 384), "bf16")
    assert torch.cosine_similarity(torch.tensor(ours), torch.tensor(theirs)).min() >= 0.995


def test_an_encoder_that_bf16_would_change_stays_in_fp32(tmp_path, text_model, monkeypatch):
    monkeypatch.setattr(stream, "LOWEST_COSINE", 1.0)
    encoder = TextEncoder(model=str(text_model))
    ours, precision = encode(tmp_path, TEXTS, encoder, "bf16")
    assert precision == "fp32"
    np.testing.assert_array_equal(ours, encode(tmp_path, TEXTS, encoder)[0])


@pytest.mark.parametrize("pooling, width", [("flatten", 10780), ("mean", 220)])
def test_images_get_swiftformers_last_hidden_state(tmp_path, image_model, pooling, width):
    files = [png(0), png(100, mode="L"), png(200, size=(30, 8), mode="RGBA")]
    ours, _ = encode(tmp_path, files, ImageEncoder(model=str(image_model), pooling=pooling))
    images = [Image.open(io.BytesIO(file)).convert("RGB") for file in files]
    pixels = ViTImageProcessorPil.from_pretrained(image_model)(images, return_tensors="pt")
    state = AutoModel.from_pretrained(image_model)(**pixels).last_hidden_state.detach().numpy()
    theirs = state.reshape(3, -1) if pooling == "flatten" else state.mean((2, 3))
    assert ours.shape == (3, width)
    np.testing.assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max())


def test_a_smaller_input_gives_a_smaller_state(tmp_path, image_model):
    assert encode(tmp_path, [png(0)], ImageEncoder(model=str(image_model), size=64))[0].shape == (1, 220 * 2 * 2)


class Doubler:
    def __init__(self, dies_at=None):
        self.dies_at, self.seen = dies_at, []

    def batches(self, values):
        return np.split(np.arange(len(values)), len(values))

    def encode(self, values):
        if values == [self.dies_at]:
            raise MemoryError
        self.seen += values
        return 2.0 * np.array(values)[:, None]


def test_an_interrupted_encoding_carries_on_from_its_last_checkpoint(tmp_path):
    values, path = pa.chunked_array([range(200)]), tmp_path / "features.npy"
    with pytest.raises(MemoryError):
        stream.write_embeddings("mine", Doubler(dies_at=150), values, path, threads=1)
    assert not path.exists()
    stream.write_embeddings("mine", model := Doubler(), values, path, threads=1)
    assert model.seen == [0, *range(128, 200)]  # row 0 gives the width
    assert np.load(path).ravel().tolist() == list(range(0, 400, 2))


def test_features_are_computed_once_for_the_same_texts_and_model(tmp_path, text_model):
    pd.DataFrame({"text": TEXTS, "label": np.arange(len(TEXTS)) % 3}).to_parquet(tmp_path / "t.parquet")
    model, encoder = fetch_model(str(text_model), "text"), TextEncoder(model=str(text_model))

    def features(positive, model):
        entry = Entry(kind="text", path=str(tmp_path / "t.parquet"), positive=positive)
        dataset = fetch("mine", entry, tmp_path / str(positive))
        return embed("mine", dataset, encoder, model, Runtime(), tmp_path / "features", threads=1)

    first = features(1, model)
    assert features(2, replace(model, folder="cannot be loaded")) == first
    assert features(1, replace(model, checksum="other weights")).key != first.key


def test_an_image_is_encoded_as_a_viewer_shows_it(tmp_path, image_model):
    def saved(image, **options):
        image.save(buffer := io.BytesIO(), "PNG", **options)
        return buffer.getvalue()

    upright, turn = Image.open(io.BytesIO(png(100, mode="L"))), Image.Exif()
    turn[0x0112] = 3  # upside down
    files = [saved(upright), saved(upright.rotate(180), exif=turn), saved(Image.fromarray(np.uint16(upright) * 257))]
    ours, _ = encode(tmp_path, files, ImageEncoder(model=str(image_model), size=32))
    np.testing.assert_allclose(ours[1:], ours[[0, 0]], atol=1e-5 * np.abs(ours).max())


def test_a_model_with_a_text_half_encodes_images(tmp_path):
    small = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    CLIPModel(CLIPConfig(text_config=small, vision_config=small)).save_pretrained(tmp_path)
    CLIPImageProcessorPil().save_pretrained(tmp_path)
    assert encode(tmp_path, [png(0)], ImageEncoder(model=str(tmp_path), pooling="mean"))[0].shape == (1, 8)


@pytest.mark.parametrize("way", ["pickle", "auto_map", "modules"])
def test_a_models_own_code_is_never_run(tmp_path, text_model, way):
    folder, trace = shutil.copytree(text_model, tmp_path / "model"), tmp_path / "ran"
    (folder / "own.py").write_text(f"open({str(trace)!r}, 'w')")

    class Payload:
        def __reduce__(self):
            return open, (str(trace), "w")

    if way == "pickle":
        (folder / "model.safetensors").unlink()
        torch.save({"weight": Payload()}, folder / "pytorch_model.bin")
    elif way == "auto_map":
        config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
        (folder / "config.json").write_text(json.dumps(config))
    else:
        (folder / "modules.json").write_text(json.dumps([{"idx": 0, "name": "0", "path": "", "type": "own.Model"}]))
    with pytest.raises(InputError, match="cannot load the model"):
        encode(tmp_path, TEXTS, TextEncoder(model=str(folder)))
    assert not trace.exists()


def test_features_that_the_disk_cannot_hold_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=799))
    with pytest.raises(InputError, match="set cache_dir to a larger disk"):
        stream.write_embeddings("mine", Doubler(), pa.chunked_array([range(200)]), tmp_path / "f.npy", threads=1)


def with_exif(exif, form="JPEG"):
    Image.open(io.BytesIO(png(100))).save(file := io.BytesIO(), form, exif=exif)
    return file.getvalue()


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(10))
def test_an_image_is_turned_as_pillow_turns_it(orientation, form):
    tags = Image.Exif()
    tags[0x0112] = orientation
    file = with_exif(tags, form)
    assert np.array_equal(open_upright(file), ImageOps.exif_transpose(Image.open(io.BytesIO(file))))


def test_a_bad_exif_tag_is_ignored_and_the_orientation_is_not():
    orientation = struct.pack("<HHIHH", 0x0112, 3, 1, 6, 0)
    resolution_as_text = struct.pack("<HHI4s", 0x011A, 2, 4, b"abc")
    file = with_exif(b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + orientation + resolution_as_text + bytes(4))
    with pytest.raises((TypeError, ValueError, struct.error)):
        ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    assert np.array_equal(open_upright(file), np.rot90(Image.open(io.BytesIO(file)), -1))
    assert open_upright(with_exif(b"Exif\0\0no tags at all", "PNG")).size == (10, 12)
