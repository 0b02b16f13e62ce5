"""Temporal-difference learning of what one more unit, such as a vehicle, is worth."""
