"""Cache keys, and the decision of which nodes a run reuses."""
