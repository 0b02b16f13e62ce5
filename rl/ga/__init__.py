"""Genetic algorithms that plan the next few decisions, on a problem's model of its future.

A gene is the candidate for one decision. A plan is costed on expected times, and a rule plays on
after it. Only whole episodes go to actors, since a generation is quicker than the trip. A surrogate
learns through one episode, and its five best plans are simulated at the end.
"""
