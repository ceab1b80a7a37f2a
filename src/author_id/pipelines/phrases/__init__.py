"""List the French phrases that are missing from the glossary."""
