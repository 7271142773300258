"""PUClassifier: fitting it, its model file, and its use on files."""
