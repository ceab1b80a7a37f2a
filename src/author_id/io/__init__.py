"""Readers from files to tables of documents, and the writers of results."""
