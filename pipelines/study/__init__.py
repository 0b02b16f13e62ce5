"""One study for every problem: train, choose on validation, test, check, rank and report.

A problem takes part by subclassing `Description`. Read the modules in this order:

| module | holds |
| --- | --- |
| `settings` | what the study needs from a problem's table in a config |
| `description` | what a problem tells the study about itself |
| `experiment` | one data set's instances and methods, and how they are played and checked |
| `workspace` | the workers and the run folder that a study uses |
| `procedure` | the study itself, which calls the next three in turn |
| `training`, `evaluation`, `choice` | its steps: train, play every method, and choose one |
| `findings` | the outcome of one experiment, from which a problem writes its report |
| `policy_training`, `network_training` | the two kinds of training |
| `pace` | how work is reduced to fit a budget of time on a slow simulator |
| `network_devices` | whether a network learns on the CPU or on a GPU |
| `curves` | charts of how each training went |
| `decisions` | a ready description for any problem of `sim.decisions` |

A decision problem subclasses the description in `decisions`, and only has to say how its simulator
is made from its settings.

`pipelines.study_commands` builds each problem's commands `train` and `evaluate` on this study.
"""
