"""PyTorch networks. Importing any module here loads PyTorch."""

import os

# By default, idle OpenMP threads spin. On a busy machine they then use up the time slices of the
# thread that they wait for. OpenMP reads this variable once, when PyTorch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
