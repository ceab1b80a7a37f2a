"""Readers of table formats, and the detection of their columns."""
