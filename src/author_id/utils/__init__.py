"""General-purpose modules, independent of authorship attribution."""
