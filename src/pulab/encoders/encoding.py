"""Texts and images of a classifier: their embeddings, and what a saved model says of their encoder."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pulab.encoders.cache import EmbeddingCache
from pulab.encoders.settings import Encoders
from pulab.errors import InputError

if TYPE_CHECKING:
    from pulab.encoders.loaded import LoadedEncoder


class Encoding:
    """Turns texts or images into embeddings, through the cache.

    Unless it is `loaded`, torch and the encoder are loaded only once the cache lacks an embedding.
    """

    def __init__(self, about: dict[str, Any], loaded: LoadedEncoder | None = None) -> None:
        self.about = about
        self.loaded = loaded

    @classmethod
    def for_fitting(
        cls, kind: str, column: str, settings: dict[str, Any], values: pa.ChunkedArray, last: Any = None
    ) -> Self:
        """Choose the encoder for a new fit.

        `last` is what an earlier fit said of its encoder. That is kept if the settings ask for the same.
        """
        encoder = getattr(Encoders.model_validate({kind: settings}), kind)
        if encoder.is_pixels:
            raise InputError("raw pixels are for a study; name a pretrained model", key="encoder")
        name = str(Path(encoder.model).resolve()) if Path(encoder.model).is_dir() else encoder.model
        about = {"kind": kind, "column": column, "settings": {**encoder.model_dump(), "model": name}}
        if last and last["settings"] == about["settings"]:
            return cls(last | about)
        from pulab.encoders.loaded import LoadedEncoder  # torch takes seconds to import

        loaded, details = LoadedEncoder.chosen(encoder, kind, values)
        return cls(about | details, loaded)

    @classmethod
    def as_fitted(cls, about: dict[str, Any], elsewhere: str | None = None) -> Self:
        from pulab.encoders.loaded import LoadedEncoder

        return cls(about, LoadedEncoder.as_fitted(about, elsewhere))

    def embed(self, values: pa.ChunkedArray) -> np.ndarray:
        """Embed each distinct value once: in another batch a duplicate would round differently, and pass for new."""
        distinct = values.unique()
        with EmbeddingCache(self.about) as cache:
            vectors = cache.get(distinct)
            missing = [place for place, vector in enumerate(vectors) if vector is None]
            if missing:
                self.loaded = self.loaded or self.as_fitted(self.about).loaded
                assert self.loaded
                self.loaded.check_lengths(values)
                new = distinct.take(missing)
                encoded = self.loaded.encode(self.about["column"], pa.chunked_array([new]))
                cache.put(new, encoded)
                for place, vector in zip(missing, encoded, strict=True):
                    vectors[place] = vector
        return np.array(vectors)[pc.index_in(values, distinct).to_numpy()]
