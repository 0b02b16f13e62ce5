"""Genetic algorithms that plan the next few decisions, on a problem's model of its future."""
