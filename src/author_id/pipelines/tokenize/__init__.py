"""Tokenize passages into views."""
