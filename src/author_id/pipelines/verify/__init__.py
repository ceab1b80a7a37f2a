"""Calibrate a verifier on a reference, and apply it to known and questioned texts."""
