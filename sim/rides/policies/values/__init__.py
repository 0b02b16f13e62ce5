"""The learned policy, which matches, repositions and charges by the value of a vehicle.

A network predicts what one more vehicle would add to the day's profit, by zone, time and charge.
It runs every few minutes of the day, and gives the engine a table, so it never runs for a pair.

| module | holds |
| --- | --- |
| `policy` | `ValuePolicy` and its file |
| `steering` | how a day is played with the network's values |
| `features` | the network's inputs |
| `charging` | the decision to send a vehicle to a station |
| `coefficients` | the few numbers that say how much each value counts |
| `training_city` | the zones and the typical ride of the city that the policy learnt in |
"""

from sim.rides.policies.values.policy import ValuePolicy

__all__ = ["ValuePolicy"]
