"""Studies from Python: run one in the caller's process, and look at its results."""
