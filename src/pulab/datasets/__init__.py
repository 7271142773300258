"""The datasets of a study: their catalog, sources, splits and cached features."""
