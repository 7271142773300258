"""The network and its training loop. `settings` imports no torch; the rest does."""
