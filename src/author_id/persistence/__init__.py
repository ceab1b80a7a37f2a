"""The model archive and its migrations."""
