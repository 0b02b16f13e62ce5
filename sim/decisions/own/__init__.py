"""A user's own simulator as a decision problem.

| module | holds |
| --- | --- |
| `reading` | `read_problem`, which finds the form of a file |
| `trial` | the first episodes, which find its pace, its measures and its faults |
| `setup`, `instance_files` | what the user asks for beside the file |
| `problem` | what all forms share: instances, measures, bounds and the long-run average |
| `compiled_problem` | the form that is written as kernels |
| `stepped` | what the forms in plain Python share |
| `gym_problem`, `gym_conventions`, `gym_encoding` | a Gymnasium environment |
| `calling_problem` | a function that calls for its decisions |
| `names`, `simple_rules` | features and rules, and rules for a problem that lists none |
| `agent`, `search` | an agent from elsewhere, and rollouts around a policy |
| `repeatability`, `prices` | how a seed is made to decide an episode, and how bounds are kept |
"""
