"""Cleaning steps and tokenizers."""
