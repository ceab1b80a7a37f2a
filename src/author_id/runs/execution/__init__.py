"""The execution of nodes and predictions, in this process or on workers."""
