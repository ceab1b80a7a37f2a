"""The component specs, the plan, the step list and its in-memory executor."""
