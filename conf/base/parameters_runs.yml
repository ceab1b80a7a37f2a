# How a run uses earlier ones. See docs/runs.md.

recompute: false  # true computes every node again, even where nothing has changed
from_run: null    # the run that a partial run, `predict` or a notebook reads; null for the newest
