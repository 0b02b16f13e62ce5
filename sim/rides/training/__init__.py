"""Ride-hailing as the learners of `rl` see it.

| module | holds |
| --- | --- |
| `objective` | profit, and the limits that stop a policy from neglecting riders |
| `values` | the problem for the learner of values, `rl.td` |
| `extra_vehicle` | that learner's experience: what one more vehicle could have done |
| `formulas` | the problem for the learner of formulas, `rl.gp` |
"""
