"""Predict the labels of new texts with the saved model."""
