"""The exam commands and stage."""
