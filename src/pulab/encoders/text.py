"""Sentence embeddings, in batches of like length."""

from typing import Any

import numpy as np
import pyarrow as pa
import torch
from sentence_transformers import SentenceTransformer

from pulab._support.runtime import Device
from pulab.encoders.forward import forward
from pulab.encoders.weights import check_loaded

# On a CPU a small batch keeps the activations in the cache. A GPU wants a large one.
TOKENS_PER_BATCH = {"cpu": 1024, "cuda": 32768}


class TextModel:
    def __init__(self, folder: str, device: Device, dtype: torch.dtype) -> None:
        self.model = SentenceTransformer(folder, device=device, local_files_only=True, trust_remote_code=False)
        # sentence-transformers does not say which weights it missed, so its transformer is loaded once more.
        transformer: Any = self.model.transformers_model
        if transformer is not None:
            _, loading = transformer.from_pretrained(transformer.name_or_path, output_loading_info=True)
            check_loaded(transformer, loading["missing_keys"])
        self.model.to(dtype).eval()
        self.device = device
        self.budget = TOKENS_PER_BATCH[device]

    def batches(self, texts: pa.ChunkedArray) -> list[np.ndarray]:
        """Group the rows by their number of tokens, so that next to nothing is padding."""
        lengths: list[int] = []
        for start in range(0, len(texts), 1000):
            chunk = texts[start : start + 1000].to_pylist()
            tokens = self.model.tokenizer(chunk, truncation=True, max_length=self.model.max_seq_length)
            lengths += map(len, tokens["input_ids"])
        remaining = np.argsort(lengths, kind="stable")[::-1]
        batches = []
        while len(remaining):
            size = max(1, self.budget // max(1, lengths[remaining[0]]))
            batches.append(remaining[:size])
            remaining = remaining[size:]
        return batches

    def encode(self, texts: list[str]) -> np.ndarray:
        return forward(self._embed, texts, self.device)

    def _embed(self, texts: list[str]) -> np.ndarray:
        vectors = self.model.encode(texts, batch_size=len(texts), convert_to_tensor=True, show_progress_bar=False)
        return vectors.float().cpu().numpy()
