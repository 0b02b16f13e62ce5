"""Truck dispatch: its commands, its stage of `heuray run`, and its part of the report."""
