"""Members that start from a pretrained transformer. Importing one loads `transformers`."""
