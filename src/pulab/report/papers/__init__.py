"""The outputs that belong to one of the two papers."""
