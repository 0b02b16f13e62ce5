"""Truck dispatch: `solve(load("tasks.csv", "nodes.csv", trucks=14)).summary()`.

The rules of the problem are in `sim.terminal`. This package has its commands and reports.

Commands and settings:
    `commands`         `dispatch`, `fleet` and `live`
    `study_commands`   `generate`, `train`, `evaluate` and `explain`
    `settings`         the `[terminal]` table of a config, whose keys are also the options
    `options`          which of those options each command takes
    `learners`         the learners' presets for this problem
    `catalogue`        turns a policy's name or file into a policy
    `checks`           puts schedules before the independent checker

One shift:
    `dispatching`      `solve` and `save`
    `shift_page`       the planner's page, with the finishing times of `vessels`

The size of the fleet:
    `fleet`            measures each size, and reports
    `fleet_choice`     picks the smallest that is proved to reach one of the `targets`

Live dispatch:
    `live`             the `Dispatcher`
    `server`           serves it over HTTP, with the schema in `openapi`
    `earlier_shifts`   guards against starting one shift twice

Studies:
    `description`      the problem as `pipelines.study` sees it
    `section`          its report, made of `tables`, `charts`, `figures` and `meanings`
    `explanation`      what a trained policy does
"""

from pipelines.terminal import dispatching
from sim.terminal import read_problem

__all__ = ["load", "save", "solve"]

load = read_problem
solve = dispatching.solve
save = dispatching.save
