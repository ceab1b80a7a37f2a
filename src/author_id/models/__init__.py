"""Ensemble members, one model family per module, and the stacker that combines their scores."""
