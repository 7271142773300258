"""Methods that also learn from rows that are known to be negative."""
