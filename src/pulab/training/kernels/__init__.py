"""The arithmetic of the paper's network and of the optimisers on a CPU. Losses and algorithms share it."""
