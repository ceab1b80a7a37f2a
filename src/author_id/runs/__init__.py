"""Run records, isolation between runs, and reuse of node outputs. See docs/runs.md.

`records`, `store`, `heartbeat` and `pruning` import no Kedro, so that commands start quickly.
"""
