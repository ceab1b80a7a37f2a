"""PyTorch networks. Importing any module here loads PyTorch."""
