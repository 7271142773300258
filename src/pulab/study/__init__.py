"""A study: its config, its grid of runs, and their results. Only `run` imports torch."""
