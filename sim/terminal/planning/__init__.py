"""Simulating ahead from a state, to judge a decision before it is taken."""
