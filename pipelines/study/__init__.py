"""One study for every problem: train, choose on validation, test, check, rank and report.

A problem takes part by subclassing `Description`. Read the modules in this order:

| module | holds |
| --- | --- |
| `description` | what a problem says about itself |
| `experiment` | one data set's instances and methods, and how they are played and checked |
| `driver` | the study itself |
| `training`, `evaluation`, `choice` | its three steps |
| `policy_training`, `network_training` | the two kinds of training |
| `decisions` | the description of any problem of `sim.decisions`, which has little left to say |

`pipelines.study_commands` makes the commands `train` and `evaluate` of it.
"""
