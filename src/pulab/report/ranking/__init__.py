"""Methods and settings side by side, on the population test set."""
