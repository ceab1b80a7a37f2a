"""Fit and apply each model, in a namespace of its own."""
