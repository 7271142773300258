"""Users' files and data frames: reading, typing, auditing, preprocessing and writing."""
