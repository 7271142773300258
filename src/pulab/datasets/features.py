"""The feature cache: raw tabular columns or embeddings, computed once for all studies."""

import logging
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from pulab._support.caching import holding, is_whole
from pulab._support.files import digest, read_json, replacing, write_json
from pulab._support.runtime import Runtime
from pulab._support.versions import ENCODING_VERSION
from pulab.core.data import Shape
from pulab.datasets.prepared import Dataset, Features
from pulab.encoders.model_files import ModelFiles
from pulab.encoders.settings import Encoder, ImageEncoder

log = logging.getLogger(__name__)


def tabulate(dataset: Dataset, cache: Path) -> Features:
    def write(path: Path) -> dict[str, Any]:
        with replacing(path) as temporary:
            np.save(temporary, np.column_stack([column.to_numpy() for column in dataset.read_inputs().columns]))
        return {"precision": None}

    return _cached(cache, dataset.inputs_checksum, dataset.inputs_checksum, write)


def embed(
    name: str,
    dataset: Dataset,
    encoder: Encoder,
    model: ModelFiles,
    runtime: Runtime,
    cache: Path,
    threads: int,
    accepted: Collection[Runtime] = (),
) -> Features:
    def write(path: Path) -> dict[str, Any]:
        values = dataset.read_inputs().column(0)
        if isinstance(encoder, ImageEncoder) and encoder.is_pixels:
            from pulab.encoders.pixels import write_pixels

            return {"precision": "fp32", "image_shape": write_pixels(values, encoder.size, path)}
        from pulab._support.hardware import carry_on
        from pulab.encoders.stream import encode_to_file  # torch takes seconds to import

        where = carry_on(runtime, accepted)
        return {"precision": encode_to_file(name, values, encoder, model.folder, where, path, threads)}

    key, former_key = embedding_keys(dataset.inputs_checksum, encoder, model, runtime)
    others = (embedding_keys(dataset.inputs_checksum, encoder, model, other) for other in accepted if other != runtime)
    return replace(_cached(cache, key, former_key, write), other_keys=tuple(chain.from_iterable(others)))


def embedding_keys(inputs_checksum: str, encoder: Encoder, model: ModelFiles, runtime: Runtime) -> list[str]:
    """The key, and the former key."""
    return [embedding_key(inputs_checksum, encoder, name, runtime) for name in (model.checksum, model.checksum_of_all)]


def embedding_key(inputs_checksum: str, encoder: Encoder, model_checksum: str, runtime: Runtime) -> str:
    options = encoder.model_dump(exclude={"model"}, exclude_defaults=True)
    return digest(inputs_checksum, model_checksum, options, runtime, ENCODING_VERSION)


def cached_shape(cache: Path, key: str) -> Shape | None:
    """Return the shape of one row of these features, if the cache has them: an image's for raw pixels."""
    path, summary = _files(cache, key)
    if not (is_whole(path) and is_whole(summary)):
        return None
    return tuple(read_json(summary).get("image_shape") or np.load(path, mmap_mode="r").shape[1:])


def _files(cache: Path, key: str) -> tuple[Path, Path]:
    return cache / key / "features.npy", cache / key / "summary.json"


def _cached(cache: Path, key: str, former_key: str, write: Callable[[Path], dict[str, Any]]) -> Features:
    """Return the cached features, and compute them if they are absent.

    `write` fills the file and returns what `Features` says of it.
    """
    path, summary = _files(cache, key)
    with holding(path.parent):
        if is_whole(path) and is_whole(summary):
            log.info("Found in the cache: %s", path)
        else:
            write_json(summary, write(path))
    about = read_json(summary)
    if about.get("image_shape"):
        about["image_shape"] = tuple(about["image_shape"])  # JSON made a list of it
    return Features(str(path), key, former_key, np.load(path, mmap_mode="r").shape[1], **about)
