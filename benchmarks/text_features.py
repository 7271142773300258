"""Time text features on one core: pulab's encoder beside `SentenceTransformer.encode` with its defaults."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from sentence_transformers import SentenceTransformer

from pulab._support import hardware
from pulab.encoders.model_files import fetch_model
from pulab.encoders.settings import TextEncoder
from pulab.encoders.stream import choose_model, write_embeddings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parquet", help="a file with a 'text' column, such as IMDB's train.parquet")
    parser.add_argument("--texts", type=int, default=320)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    column = pq.read_table(arguments.parquet)["text"]
    texts = column.take(np.random.default_rng(0).choice(len(column), arguments.texts, replace=False))
    folder = fetch_model(TextEncoder().model, "text").folder
    plain = SentenceTransformer(folder, device="cpu")
    plain.encode(texts[:8].to_pylist())
    model, precision = choose_model(texts, TextEncoder(), folder, hardware.resolve("cpu", "auto"))

    rates = []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "features.npy"
        for _ in range(arguments.rounds):
            start = time.perf_counter()
            reference = plain.encode(texts.to_pylist())
            middle = time.perf_counter()
            write_embeddings("texts", model, texts, path, threads=1)
            rates.append((len(texts) / (middle - start), len(texts) / (time.perf_counter() - middle)))
        ours = np.load(path)
    cosines = (ours * reference).sum(1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(reference, axis=1)
    plain_rate, our_rate = np.median(rates, axis=0)
    print(f"{hardware.describe('cpu')}, one core, {len(texts)} texts, medians of {arguments.rounds} rounds")
    print(f"encode: {plain_rate:.1f} texts/s; pulab in {precision}: {our_rate:.1f} texts/s")
    print(f"Speed-up {statistics.median(b / a for a, b in rates):.2f}×, lowest cosine {cosines.min():.4f}")


if __name__ == "__main__":
    with hardware.one_thread():
        main()
