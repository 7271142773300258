"""What a study keeps: the run store, its results, and records."""
