"""Stack the members' scores into predictions, and assemble the saved model."""
