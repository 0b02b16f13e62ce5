"""Improve a policy by rollouts, which is what `POLICY+search` asks for.

A rollout takes one candidate on a copy of the episode, and lets the policy play on from there. A
copy must not hold the real future. So the problem has to say that nothing is unknown, or to redraw
what is, and every random generator that a copy can reach gets a new seed in either case.

Where the future is certain, `beam` plans the whole episode. Otherwise `sampling` compares a few
candidates at each decision.
"""

from sim.decisions.own.search.policy import SUFFIX, Search

__all__ = ["SUFFIX", "Search"]
