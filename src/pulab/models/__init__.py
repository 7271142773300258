"""The parts of `PUClassifier`. Fitted, they are plain arrays: saved without pickle, scored without torch."""
