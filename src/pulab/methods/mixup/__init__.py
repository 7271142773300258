"""Methods that correct the unlabeled rows' targets by mixing rows."""
