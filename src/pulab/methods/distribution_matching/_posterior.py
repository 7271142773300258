"""Each row's chance of being positive, given the count of positives. It is `_counts.py` as one compiled pass."""

import numpy as np

from pulab._support.compiling import compiled

LARGEST_SCORE = 300  # its odds, shifted by as much again, still fit a float64
HALVINGS = 14


@compiled(error_model="numpy", fastmath={"contract", "reassoc"})
def chances_given_count(scores: np.ndarray, count: int) -> np.ndarray:
    rows = len(scores)
    if count <= 0 or count >= rows:
        return np.full(rows, 1.0 if count > 0 else 0.0)
    odds = np.exp(np.clip(scores.astype(np.float64), -LARGEST_SCORE, LARGEST_SCORE))
    # No shift of the scores changes the result. This one makes `count` about the expected count.
    shift = 0.0
    step = LARGEST_SCORE / 2 + 10
    for _ in range(HALVINGS):
        factor = np.exp(shift)
        expected = 0.0
        for i in range(rows):
            expected += 1 - 1 / (1 + odds[i] * factor)
        shift += step if expected < count else -step
        step /= 2
    odds *= np.exp(shift)
    chances = odds / (1 + odds)

    # The count's characteristic function, row by row, at the angles θ of the Fourier sum, times exp(−iθ·count).
    pairs = 2 * int(np.sqrt(rows)) + 3
    angles = np.arange(1, pairs + 1) * (2 * np.pi / (2 * pairs + 1))
    cos, sin = np.cos(angles), np.sin(angles)
    real, imaginary = np.cos(angles * count), -np.sin(angles * count)
    for p in chances:
        for j in range(pairs):
            a, b = 1 - p + p * cos[j], p * sin[j]
            real[j], imaginary[j] = real[j] * a - imaginary[j] * b, real[j] * b + imaginary[j] * a

    # That a row is positive turns its factor 1 − p + p·exp(iθ) into p·exp(iθ).
    sums = np.full(rows, 0.5)
    for j in range(pairs):
        turned_real = real[j] * cos[j] - imaginary[j] * sin[j]
        turned_imaginary = real[j] * sin[j] + imaginary[j] * cos[j]
        for i in range(rows):
            a, b = 1 - chances[i] + chances[i] * cos[j], chances[i] * sin[j]
            sums[i] += (turned_real * a + turned_imaginary * b) / (a * a + b * b)
    return chances * sums / (0.5 + real.sum())
