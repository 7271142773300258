"""What cross-fitted scores can say: probabilities, the prior, a model's performance, and the scenario."""
