"""From a source to features: catalog entries, sources, the checked dataset, encoders."""
