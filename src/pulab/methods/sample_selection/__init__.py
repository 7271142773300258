"""Methods that choose which unlabeled rows to train on."""
