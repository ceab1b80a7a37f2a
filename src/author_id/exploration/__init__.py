"""Unsupervised analysis of a corpus: statistics, distances, clusters and projections."""
