"""Clean documents, split them into passages, and assign labels and folds."""
