"""Texts and images of a classifier: their encoder, and what a saved model says of it."""

from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc

from pulab._support import hardware
from pulab.encoders import stream
from pulab.encoders.cache import EmbeddingCache
from pulab.encoders.model_files import ModelFiles, fetch_model
from pulab.encoders.settings import Encoders
from pulab.encoders.signature import Signature
from pulab.errors import InputError, Key
from pulab.tables.columns import inputs
from pulab.tables.readers import RawTable


class Encoding:
    def __init__(self, about: dict[str, Any], model: stream.Model) -> None:
        self.about = about
        self.model = model

    @classmethod
    def for_fitting(cls, kind: str, column: str, settings: dict[str, Any], values: pa.ChunkedArray) -> Self:
        encoder = getattr(Encoders.model_validate({kind: settings}), kind)
        if encoder.is_pixels:
            raise InputError("raw pixels are for a study; name a pretrained model", key="encoder")
        files = fetch_model(encoder.model, kind)
        with hardware.one_thread():
            model, precision = stream.choose_model(values, encoder, files.folder, hardware.resolve("auto", "auto"))
        name = encoder.model if files.revision else str(Path(encoder.model).resolve())
        signature = asdict(Signature.of(files.folder, kind))
        details = {
            "revision": files.revision,
            "checksum": files.checksum,
            "signature": signature,
            "precision": precision,
        }
        return cls(
            {"kind": kind, "column": column, "settings": {**encoder.model_dump(), "model": name}, **details}, model
        )

    @classmethod
    def as_fitted(cls, about: dict[str, Any], elsewhere: str | None = None) -> Self:
        kind = about["kind"]
        name = elsewhere or about["settings"]["model"]
        if Path(name).is_absolute() and not Path(name).is_dir():
            raise InputError(f"the encoder's folder {name} is not there; name its new place with ", Key("encoder"))
        encoder = getattr(Encoders.model_validate({kind: {**about["settings"], "model": name}}), kind)
        files = fetch_model(name, kind, about["revision"])
        if not _is_the_same(files, about):
            raise InputError(
                f"{name} is not the encoder that the model was fitted with; name that one with ", Key("encoder")
            )
        return cls(about, stream.load_model(encoder, files.folder, hardware.resolve("auto", about["precision"])))

    def embed(self, values: pa.ChunkedArray) -> np.ndarray:
        """Each distinct value once: in another batch a copy would round differently, and pass for a new row."""
        kind = self.about["kind"]
        stream.check_lengths(values, getattr(Encoders.model_validate({kind: self.about["settings"]}), kind))
        distinct = values.unique()
        with EmbeddingCache(self.about) as cache:
            vectors = cache.get(distinct)
            missing = [place for place, vector in enumerate(vectors) if vector is None]
            if missing:
                new = distinct.take(missing)
                encoded = self._encode(pa.chunked_array([new]))
                cache.put(new, encoded)
                for place, vector in zip(missing, encoded, strict=True):
                    vectors[place] = vector
        return np.array(vectors)[pc.index_in(values, distinct).to_numpy()]

    def _encode(self, values: pa.ChunkedArray) -> np.ndarray:
        threads = psutil.cpu_count(logical=False) or 1
        with TemporaryDirectory() as folder, hardware.one_thread():
            path = Path(folder, "x.npy")
            stream.write_embeddings(self.about["column"], self.model, values, path, threads)
            return np.load(path)

    def read(self, table: RawTable) -> np.ndarray:
        return self.embed(inputs.read_values(table, self.about["column"], self.about["kind"]))


def _is_the_same(files: ModelFiles, about: dict[str, Any]) -> bool:
    if about["checksum"] in (files.checksum, files.checksum_of_all):
        return True
    # A model of format 1 has no signature.
    return "signature" in about and Signature(**about["signature"]).matches(Signature.of(files.folder, about["kind"]))
