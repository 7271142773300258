"""Methods that minimise an estimate of the supervised risk."""
