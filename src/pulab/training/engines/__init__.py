"""Two ways to take a step: autograd, which is the reference, and a fast one for CPUs."""
