"""Ride-hailing as the learners see it."""
