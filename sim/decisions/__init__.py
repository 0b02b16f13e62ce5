"""Decision problems, and the policies that can be learnt for any of them.

At each decision a problem offers candidates, as rows of named features with a mask. A policy
scores the candidates, or picks one of the problem's rules. Learners see nothing else.
"""

from data.compiled import kernel
from sim.decisions.agent import Agent
from sim.decisions.formula import Formula
from sim.decisions.network import Network
from sim.decisions.network_spec import QNetworkSpec
from sim.decisions.own.compiled_problem import CompiledProblem
from sim.decisions.policy import Policy
from sim.decisions.problem import DecisionProblem, Instances

__all__ = [
    "Agent",
    "CompiledProblem",
    "DecisionProblem",
    "Formula",
    "Instances",
    "Network",
    "Policy",
    "QNetworkSpec",
    "kernel",
]
