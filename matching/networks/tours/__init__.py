"""The networks that build tours."""
