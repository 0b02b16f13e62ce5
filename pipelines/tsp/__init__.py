"""The tour commands and stage."""
