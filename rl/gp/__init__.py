"""Data-driven genetic programming on DEAP (thesis 4.3.1)."""
