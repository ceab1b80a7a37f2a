"""Transform views into feature sets."""
