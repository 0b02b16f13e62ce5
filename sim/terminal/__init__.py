"""Truck dispatch in a container terminal: the problem, its simulator and its policies."""

from sim.decisions import Formula, Network
from sim.terminal.engine.metrics import cost_s
from sim.terminal.episodes import Episode
from sim.terminal.features import Queue
from sim.terminal.files.reading import read_problem
from sim.terminal.files.writing import write_schedule
from sim.terminal.generator import DATASETS, dataset
from sim.terminal.policies.base import Policy, PythonPolicy
from sim.terminal.policies.lookahead import Lookahead
from sim.terminal.policies.mch_tuning import tune_mch
from sim.terminal.policies.own_rule import OwnRule
from sim.terminal.problem import Problem

__all__ = [
    "DATASETS",
    "Episode",
    "Formula",
    "Lookahead",
    "Network",
    "OwnRule",
    "Policy",
    "Problem",
    "PythonPolicy",
    "Queue",
    "cost_s",
    "dataset",
    "read_problem",
    "tune_mch",
    "write_schedule",
]
