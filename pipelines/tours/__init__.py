"""The commands, settings, study and report of tours. The problem itself is in `sim.tours`.

Users know all this as `tsp`: the command `heuray tsp`, the stage and config table `[tsp]`, and
the Python API in `pipelines/tsp.py`.

- `commands` has `solve` and `check`. `picture` draws a tour, with names in one of the `fonts`.
- `study_commands` has `train` and `evaluate`.
- `settings` is the `[tsp]` table of a config.
- `description` tells the study what to train and test, and `experiment` plays the methods on
  one kind of instance.
- `section` is the tours' part of a report, and `meanings` has its words for methods and kinds.
"""
