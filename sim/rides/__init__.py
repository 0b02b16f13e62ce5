"""Ride-hailing: a fleet serves a day of requests, which are matched to vehicles in batches.

The objective is profit. Read the modules in this order:

| module | holds |
| --- | --- |
| `model`, `shifts` | one day's inputs, and the log that playing it leaves |
| `outcome`, `activity` | the measures of that log, and how each vehicle spent its time |
| `problem` | a fleet in its city, from which any number of days can be made |
| `city` | places, zones, and the time and length of a drive |
| `days` | how a day's requests and its fleet's start are drawn |
| `files`, `generator` | a problem from the user's files, or from a synthetic city |
| `batches` | the vehicles and requests of one batch of live dispatch |
| `engine` | the compiled simulator |
| `policies` | the baselines and the trained policies, which steer the simulator |
| `training` | the problem as the learners see it |
| `checker`, `bound` | an independent check of a log, and an upper bound on profit |
"""
