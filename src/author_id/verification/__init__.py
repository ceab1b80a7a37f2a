"""Authorship verification: calibrated likelihood ratios for pairs of texts."""
