"""Run records, reuse of node outputs, and execution. See docs/runs.md.

Each of `session`, `execution`, `cache` and `records` imports only those after it.
"""
