"""Authorship attribution: training, stacking, pooling and prediction."""
