"""A decision problem of the user's own, from one Python file."""
