"""A classifier's embeddings, row by row, so that `predict` need not encode again what `fit` has."""

import hashlib
import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import diskcache
import numpy as np
import pyarrow as pa
from platformdirs import user_cache_dir

from pulab._support.files import digest
from pulab._support.versions import ENCODING_VERSION
from pulab.errors import first_line

log = logging.getLogger(__name__)

MOST_BYTES = 2e9  # beyond which the oldest go


class EmbeddingCache:
    """Embeddings that are kept on disk between commands.

    `encoder` is what a saved model says of it. Where the cache is off or cannot be used, nothing is found.
    """

    def __init__(self, encoder: dict[str, Any]) -> None:
        settings = {name: value for name, value in encoder["settings"].items() if name != "model"}
        self.encoder = digest(encoder["checksum"], settings, encoder["precision"], ENCODING_VERSION).encode()
        self.folder = os.environ.get("PULAB_CACHE") or user_cache_dir("pulab")
        self.store: diskcache.Cache | None = None

    def __enter__(self) -> Self:
        if self.folder != "off":
            with self._dispensably():
                private = Path(self.folder, "embeddings").expanduser()
                private.mkdir(mode=0o700, parents=True, exist_ok=True)  # an embedding tells much about its text
                self.store = diskcache.Cache(private, size_limit=MOST_BYTES)
        return self

    def __exit__(self, *_: object) -> None:
        if self.store is not None:
            self.store.close()

    def get(self, values: pa.Array) -> list[np.ndarray | None]:
        if self.store is not None:
            with self._dispensably():
                found = (self.store.get(self._key(value)) for value in values)
                return [np.frombuffer(stored, np.float32) if stored else None for stored in found]
        return [None] * len(values)

    def put(self, values: pa.Array, vectors: np.ndarray) -> None:
        if self.store is not None:
            with self._dispensably(), self.store.transact():
                for value, vector in zip(values, vectors, strict=True):
                    self.store.set(self._key(value), vector.tobytes())

    def _key(self, value: pa.Scalar) -> bytes:
        return hashlib.sha256(self.encoder + value.as_buffer().to_pybytes()).digest()

    @contextmanager
    def _dispensably(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, diskcache.Timeout) as error:
            log.info("Going on without the cache of embeddings in %s (%s).", self.folder, first_line(error))
