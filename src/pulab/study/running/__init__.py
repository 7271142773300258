"""The steps that compute. The workflow's scripts and `run_study` call the same ones."""
