"""Explanations of a prediction: by word, by ensemble member and by position in the text."""
