"""Methods on the same instances: one table of results, and what is read from it."""
