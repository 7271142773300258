"""Methods for labels that depend on the features."""
