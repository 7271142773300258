"""Methods that tell labeled from unlabeled rows."""
