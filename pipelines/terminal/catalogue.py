"""Turn a policy's name or file into a policy for one terminal."""

import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from data.errors import InputError, suggestion
from rl.ga.policies import FixedVision, with_planner
from sim.terminal.plans import MAX_VISION, PAPER_GA, GaSettings
from sim.terminal.policies.base import Policy
from sim.terminal.policies.formula import Formula
from sim.terminal.policies.heuristics import HEURISTICS, Heuristic
from sim.terminal.policies.mch import Mch, tune_mch
from sim.terminal.policies.network import Network
from sim.terminal.problem import Problem

BASELINE = "mch"
DEFAULT_POLICY = "mch"
BUILT_IN = (*HEURISTICS, "gafv-10")

Stored = TypeVar("Stored", Formula, Network)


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
        if gafv := re.fullmatch(r"gafv-(paper-)?(\d{1,9})", name):
            return _fixed_vision(int(gafv[2]), PAPER_GA if gafv[1] else {})
        path = Path(name)
        if not path.is_file():
            raise InputError(f"{name!r} is no policy and no file; {suggestion(name, BUILT_IN)}")
        if path.suffix == Formula.SUFFIX:
            formula = Formula.load(path)
            return lambda: self._fitted(formula)
        network = Network.load(path)
        network.room_for(self.problem.terminal)
        return lambda: with_planner(self._fitted(network))

    def _fitted(self, policy: Stored) -> Stored:
        return policy.with_mch(self.mch) if policy.needs_mch else policy


def _fixed_vision(vision: int, settings: dict[str, Any]) -> Callable[[], Policy]:
    if not 1 <= vision <= MAX_VISION:
        raise InputError(f"a GA's vision must be from 1 to {MAX_VISION}, not {vision}")
    return lambda: FixedVision(vision, GaSettings(**settings))
