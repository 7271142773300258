"""Sentence embeddings, in batches of like length."""

import math
from copy import deepcopy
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
SLACK = 4  # tokens. A word that a window's edge cuts may take a few more.


class TextModel:
    def __init__(self, folder: str, device: Device, dtype: torch.dtype, reads_whole: bool = False) -> None:
        self.model = SentenceTransformer(folder, device=device, local_files_only=True, trust_remote_code=False)
        # sentence-transformers does not say which weights it missed, so its transformer is loaded once more.
        transformer: Any = self.model.transformers_model
        if transformer is not None:
            _, loading = transformer.from_pretrained(transformer.name_or_path, output_loading_info=True)
            check_loaded(transformer, loading["missing_keys"])
        self.model.to(dtype).eval()
        self.device = device
        self.budget = TOKENS_PER_BATCH[device]
        tokenizer = self.model.tokenizer
        if tokenizer.pad_token is None:  # as in GPT-2. Padding is masked, so any token serves.
            tokenizer.pad_token = tokenizer.eos_token or tokenizer.convert_ids_to_tokens(0)
        # Threads share a tokenizer only while its settings stay as they are, and this one never truncates.
        self.cutter = deepcopy(tokenizer) if reads_whole else None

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
        """Embed texts. A long text is the mean of its windows, by their tokens, and is as long a vector as they are."""
        windows = [self._windows(text) for text in texts]
        parts = [part for of_text in windows for part, _ in of_text]
        if len(parts) == len(texts):
            return forward(self._embed, texts, self.device)
        size = max(1, self.budget // (self.model.max_seq_length or 1))
        vectors = np.vstack(
            [forward(self._embed, parts[i : i + size], self.device) for i in range(0, len(parts), size)]
        )
        by_text = np.split(vectors, np.cumsum(list(map(len, windows)))[:-1])
        return np.array([_mean(part, [count for _, count in of]) for part, of in zip(by_text, windows, strict=True)])

    def _windows(self, text: str) -> list[tuple[str, int]]:
        """Cut a text into windows that fit the model, and return each with its number of tokens."""
        if not self.cutter:
            return [(text, 1)]
        spans = self.cutter(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)[
            "offset_mapping"
        ]
        room = self.model.max_seq_length - self.cutter.num_special_tokens_to_add()
        if len(spans) <= room:
            return [(text, 1)]
        count = math.ceil(len(spans) / max(1, room - SLACK))
        return [(text[part[0, 0] : part[-1, 1]], len(part)) for part in np.array_split(np.array(spans), count)]

    def _embed(self, texts: list[str]) -> np.ndarray:
        vectors = self.model.encode(texts, batch_size=len(texts), convert_to_tensor=True, show_progress_bar=False)
        return vectors.float().cpu().numpy()


def _mean(vectors: np.ndarray, weights: list[int]) -> np.ndarray:
    mean = np.average(vectors, axis=0, weights=weights)
    length = np.average(np.linalg.norm(vectors, axis=1), weights=weights)
    return (mean * length / max(np.linalg.norm(mean), 1e-12)).astype(np.float32)
