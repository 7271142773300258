"""The networks that methods train, and the frozen forms of networks and trees in a saved model."""
