"""Run records, reuse of node outputs, and execution. See docs/runs.md."""
