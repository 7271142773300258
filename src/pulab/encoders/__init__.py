"""Pretrained encoders for texts and images."""
