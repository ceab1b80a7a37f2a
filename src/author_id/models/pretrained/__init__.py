"""Members that start from a pretrained transformer. Importing one loads `transformers`."""

import author_id.models.neural  # noqa: F401 (configures OpenMP before PyTorch is imported)
