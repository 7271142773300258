"""What cross-fitted scores can say: probabilities, the prior, a model's quality, and the scenario."""
