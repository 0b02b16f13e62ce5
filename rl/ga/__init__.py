"""Genetic algorithms that plan the next few dispatches (thesis 5.3)."""
