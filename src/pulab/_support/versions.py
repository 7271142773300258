"""Raise one of these when a change alters what it names. What was stored before is then computed anew."""

# How a source is read into a cached dataset, and how its files and an encoder's are described.
DATASET_VERSION = 6
# The embeddings.
ENCODING_VERSION = 1
# A run's numbers: sampling, training and scoring.
TRAINING_VERSION = 1
# Each estimator of the prior, in the runs that are given its estimate. The first five read the cross-fitted
# scores, so a change to these raises them all.
PRIOR_VERSIONS = {
    "estimated": 2,
    "likelihood": 2,
    "bbe": 2,
    "elkan_noto": 2,
    "dedpul": 3,
    "km2": 1,
    "tice": 3,
    "pulsnar": 1,
}
# What a trial of a search draws, and how it is judged.
SELECTION_VERSION = 1
