"""The networks that methods train, and their frozen form in a saved model."""
