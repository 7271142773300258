"""A long text is the mean of its windows. The model reads letter by letter, 126 at a time."""

import json
import shutil

import numpy as np
import pyarrow as pa
import pytest

from pulab import InputError
from pulab._support.runtime import Runtime
from pulab.encoders.settings import TextEncoder
from pulab.encoders.stream import choose_model
from pulab.study.config.study import Study


def encode(folder, texts, long_texts="windows"):
    encoder = TextEncoder(model=str(folder), long_texts=long_texts)
    return choose_model(pa.chunked_array([texts]), encoder, str(folder), Runtime())[0].encode(texts)


def test_the_end_of_a_text_counts(text_model):
    first, second, third = "abc " * 40, "xyz " * 40, "mno " * 40
    texts = [first + second, first + third, first, second]
    whole, cut = (encode(text_model, [first * 2 + second, first * 2 + third], how) for how in ("windows", "cut"))
    assert np.allclose(*cut) and not np.allclose(*whole, atol=0.01)
    long, _, *windows = encode(text_model, texts)
    mean = np.mean(windows, axis=0)
    assert long / np.linalg.norm(long) == pytest.approx(mean / np.linalg.norm(mean), abs=1e-5)
    assert np.array(windows) == pytest.approx(encode(text_model, texts[2:], "cut"), abs=1e-5)


def test_the_protocol_decides_unless_the_config_does():
    def how(**config):
        return Study(name="t", **config).encoders.text.long_texts

    assert [how(), how(encoders={"text": "other/model"}), how(protocol="paper")] == ["windows", "windows", "cut"]
    assert how(encoders={"text": {"long_texts": "cut"}}) == "cut"


def test_a_text_past_the_limit_is_refused(text_model):
    with pytest.raises(InputError, match="has 1000002 characters, above the limit of 1000000"):
        encode(text_model, ["a " * 500_001])


def test_a_model_without_a_padding_token(text_model, tmp_path):
    folder = shutil.copytree(text_model, tmp_path / "bare")
    settings = json.loads((folder / "tokenizer_config.json").read_text())
    (folder / "tokenizer_config.json").write_text(json.dumps(settings | {"pad_token": None}))
    assert encode(folder, ["a", "b c d"]) == pytest.approx(encode(text_model, ["a", "b c d"]), abs=1e-5)
