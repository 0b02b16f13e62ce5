"""Approximate policy iteration with rollouts.

In each round, actors play the network. At some decisions they also measure, by rollouts, how much
more a rival candidate would have cost than the network's pick. The network is fitted to these
labels, and the improved network plays the next round.

- `training` has the config keys and the loop over rounds.
- `fitting` fits the network to the labels, which `sim.decisions.labels` defines.
"""
