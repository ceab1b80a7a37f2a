"""Format the ensemble's predictions as tables."""
