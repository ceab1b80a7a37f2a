# How a run uses earlier ones. See docs/runs.md.

recompute: false  # true computes every node again, even where nothing has changed
from_run: null    # the id or tag of the run to continue or predict with; null for the newest
