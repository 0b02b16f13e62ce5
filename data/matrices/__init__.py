"""Matrices of costs or distances, and lists of pairs with their costs."""
