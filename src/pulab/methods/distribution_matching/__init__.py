"""Methods that match the scores' distribution to that of the data."""
