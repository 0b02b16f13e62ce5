"""A terminal's files, read and written."""
