"""Temporal-difference (TD) learning of what one more unit, such as a vehicle, is worth.

A policy here has two parts: a value network, and a few weights that say how its values are used.
Each round plays some episodes, and improves both parts from them.

- `returns` computes the network's targets, which are TD(λ) returns.
- `learner` fits the network to those targets.
- `weights` tunes the weights by evolution strategies.
- `training` has the config keys and the loop over rounds.

`sim.decisions.values` defines what a problem must provide.
"""
