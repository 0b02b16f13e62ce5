"""Turn a policy's name or file into a policy for one terminal."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from data.errors import InputError, suggestion
from sim.terminal.policies.base import Policy
from sim.terminal.policies.heuristics import HEURISTICS, Heuristic
from sim.terminal.policies.mch import Mch, tune_mch
from sim.terminal.policies.network import Network
from sim.terminal.problem import Problem

BASELINE = "mch"
DEFAULT_POLICY = "mch"
BUILT_IN = HEURISTICS


class Catalogue:
    def __init__(self, problem: Problem, seed: int = 0) -> None:
        self.problem, self.seed = problem, seed

    @cached_property
    def mch(self) -> Mch:
        return tune_mch(self.problem, self.seed)

    def __getitem__(self, name: str) -> Policy:
        return self.check(name)()

    def check(self, name: str) -> Callable[[], Policy]:
        """Refuse a bad name or file at once. What takes time waits for the call that comes back."""
        if name == BASELINE:
            return lambda: self.mch
        if name in HEURISTICS:
            return lambda: Heuristic(name, self.mch)
        if not Path(name).is_file():
            raise InputError(f"{name!r} is no policy and no file; {suggestion(name, BUILT_IN)}")
        network = Network.load(Path(name))
        network.room_for(self.problem.terminal)
        return lambda: network.with_mch(self.mch)
