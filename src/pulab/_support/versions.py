"""Raise one of these when a change alters what it names. What was stored before is then computed anew."""

# How a source is read into a cached dataset, and how its files and an encoder's are described.
DATASET_VERSION = 5
# The embeddings.
ENCODING_VERSION = 1
# A run's numbers: sampling, training and scoring.
TRAINING_VERSION = 1
# The estimate of the prior, in the runs that are given one.
PRIOR_VERSION = 2
# What a trial of a search draws, and how it is judged.
SELECTION_VERSION = 1
