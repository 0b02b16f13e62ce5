"""The dispatch methods.

`base`             `DispatchPolicy`, the interface that they all have
`mch`              the thesis's manually crafted heuristic, which is the baseline
`mch_tuning`       fits that baseline to a terminal
`heuristics`       the thesis's low-level heuristics
`weighted`         rules that score a weighted sum of features, such as least-wait
`outlook_rules`    formulas that read the outlook
`own_rule`         a user's Python function
`learned`          runs a formula or a network of `sim.decisions`
`lookahead`        rollouts of every candidate, with successive halving
`search`           rollouts of a learned policy's close calls
`rollout_labels`   training data from rollouts, for policy iteration
`shipped/`         the network that comes with heuray, and the config that trained it
"""
