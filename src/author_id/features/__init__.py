"""Transformers from tokens to model inputs."""
