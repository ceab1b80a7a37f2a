"""Extractors of the author's text from document formats."""
