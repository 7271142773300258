"""Published estimators of α, the share of positives among the unlabeled rows. Each file has one."""
