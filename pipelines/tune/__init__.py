"""Sweeps: searches for a learner's best settings, on Ray Tune.

A sweep trains one learner many times. Each training is a trial, with its own values for the
settings of the search space. A scheduler compares the trials at rungs, which are fixed percentages
of their work, and stops or replaces the poor ones.

- `sweep_run` is `heuray tune`, from the config to the results. Start reading there.
- `settings` is the config's `[tune]` table.
- `subject` is the learner and problem that are tuned, and trains one trial.
- `sweep` keeps the state of all trials, each a `trial.Trial`, and picks the next to run.
- `searchers` draws the trials' values, and `population` changes them in population-based training.
- `running` drives Ray Tune, and `failures` explains why a trial failed there.
- `trainable` has the functions that Tune runs on its workers, in a sweep or in a user's `Tuner`.
- `report` gives the sweep's section of the report.
"""
