"""A genetic algorithm (GA) that plans the next few decisions, on a problem's model of its future.

A plan has one gene for each decision, which names the candidate to pick. The number of decisions
is the plan's horizon, which the settings call its vision. To cost a plan, the problem simulates it
with expected times, and lets a rule make some more decisions after it.

- `search` evolves one plan.
- `surrogate` is a network that predicts plans' costs, to spare simulations.
- `planner` runs the GA from a decision of an episode.
- `policies` has the policies that call a planner.

A GA runs inside the process that plays its episode, since a generation takes less time than
sending it to a worker would.
"""
