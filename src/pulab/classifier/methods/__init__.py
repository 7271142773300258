"""The models of PUClassifier as methods of a study. They lie here since they need its calibration."""
