"""Plumbing that knows nothing of PU learning: files, locks, limits, config sections, downloads, the hardware."""
