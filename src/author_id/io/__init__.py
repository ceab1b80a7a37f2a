"""Readers from files to tables of documents, and the CSV writer."""
