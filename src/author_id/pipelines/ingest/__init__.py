"""Validate the raw inputs and convert them to document tables."""
