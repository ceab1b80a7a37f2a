"""Cluster a corpus by style, with or without labels."""
