"""A study, from its config to its results, in four rooms: config, samples, storage and running."""
