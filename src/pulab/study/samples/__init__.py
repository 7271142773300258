"""The rows that a run gets: its split, its PU sample and its prior."""
