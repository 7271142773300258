"""What PU data is: the two scenarios, a sample, its folds and scores, and the contract of a learner. No torch."""
