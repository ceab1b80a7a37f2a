"""Documents, labels, passages, duplicates and folds."""
