"""Compute the metrics and render the report."""
