"""Methods in which two networks oppose each other."""
