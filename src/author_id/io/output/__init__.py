"""The writers of result files."""
