"""Truck dispatch in a container terminal: the problem, its simulator and its policies.

Trucks carry containers between the quay cranes, which work the ships, and the blocks of the yard.
Whenever a truck falls idle, a policy picks its next job, so that the quay cranes wait as little as
possible. "The thesis" in this package is the truck thesis of docs/sources.md.

A *task* moves one container. A *job* is what a truck does on one dispatch: one task, or two *twins*
that the quay crane lifts together. Each quay crane has a *work queue* of jobs, and the jobs at the
front of those queues are the *candidates* of a decision.

The problem and its instances:
    `problem`         a terminal with its work, from which shifts are drawn
    `generator`       generated layouts and the named data sets
    `real_shift`      adds vessels, twins, pauses and so on to a generated terminal
    `open_ends`       tasks whose yard block is left to the policy
    `service_times`   draws service times and congestion
    `spread`          a problem that trains on a new terminal at every draw
    `files/`          reads a user's terminal, and writes schedules

Playing a shift:
    `engine/`         the discrete-event simulator
    `episodes`        runs a compiled rule through shifts
    `checker`         checks a schedule, independently of the engine
    `shifts`, `env`   the problem as the learners and Gymnasium see it
    `live/`           follows a real shift from its reported events

Deciding:
    `features`        what a policy knows about each candidate
    `working`         which quay cranes still have work
    `outlook`         further features, which look ahead to the next trucks and jobs
    `planning/`       simulates ahead from a state, to judge a decision before it is taken
    `policies/`       the dispatch methods
"""

from sim.decisions import Formula, Network
from sim.terminal.engine.metrics import cost_s
from sim.terminal.episodes import Episode
from sim.terminal.features import Queue
from sim.terminal.files.reading import read_problem
from sim.terminal.files.writing import write_schedule
from sim.terminal.generator import DATASETS, dataset
from sim.terminal.policies.base import DispatchPolicy, PythonPolicy
from sim.terminal.policies.lookahead import Lookahead
from sim.terminal.policies.mch_tuning import tune_mch
from sim.terminal.policies.own_rule import OwnRule
from sim.terminal.problem import Problem

__all__ = [
    "DATASETS",
    "DispatchPolicy",
    "Episode",
    "Formula",
    "Lookahead",
    "Network",
    "OwnRule",
    "Problem",
    "PythonPolicy",
    "Queue",
    "cost_s",
    "dataset",
    "read_problem",
    "tune_mch",
    "write_schedule",
]
