"""Turn a policy's name or file into a policy for one terminal."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from data.errors import InputError, suggestion
from rl.ga.policies import FixedVision, with_planner
from sim.terminal import Formula, Lookahead, Network, OwnRule, Policy, Problem, tune_mch
from sim.terminal.clairvoyant import Clairvoyant
from sim.terminal.plans import MAX_VISION, PAPER_GA, GaSettings
from sim.terminal.policies.heuristics import HEURISTICS, Heuristic
from sim.terminal.policies.lookahead import trucks_are_scarce
from sim.terminal.policies.mch import Mch
from sim.terminal.policies.network import SHIPPED_NETWORK

BASELINE, DEFAULT_POLICY, REFERENCE = "mch", "lookahead", "clairvoyant"
COMPARED = (*HEURISTICS, "network", "lookahead")  # unless a user names others
BUILT_IN = (*COMPARED, "gafv-10")
MAX_ROLLOUTS = 1_000_000

Stored = TypeVar("Stored", Formula, Network)
Entrant = Policy | Clairvoyant


class Catalogue:
    def __init__(
        self, problem: Problem, seed: int = 0, mch: Mch | None = None, starts_shift: bool = True
    ) -> None:
        self.problem, self.seed = problem, seed
        self.tuned = mch  # once something has needed it
        self._starts_shift = starts_shift  # else lookahead must go on as it began

    @property
    def mch(self) -> Mch:
        self.tuned = self.tuned or tune_mch(self.problem, self.seed)
        return self.tuned

    def __getitem__(self, name: str) -> Policy:
        """A policy that can dispatch a real shift."""
        policy = self.check(name)()
        if isinstance(policy, Clairvoyant):
            raise InputError(f"{name} reads future service times, so only `evaluate` can use it")
        return policy

    def check(self, name: str) -> Callable[[], Entrant]:
        """Refuse a bad name or file at once. What takes time waits for the call that comes back."""
        if name == BASELINE:
            return lambda: self.mch
        if name == REFERENCE:
            return Clairvoyant
        if name in HEURISTICS:
            return lambda: Heuristic(name)
        if lookahead := _lookahead(name):
            return lambda: self._with_base(lookahead)
        if policy := _fixed_vision(name):
            return lambda: policy
        path = SHIPPED_NETWORK if name == "network" else Path(name)
        if not path.is_file():
            known = (*BUILT_IN, REFERENCE)
            raise InputError(f"{name!r} is no policy and no file; {suggestion(name, known)}")
        if path.suffix == ".py":
            rule = OwnRule.load(path)
            return lambda: rule
        if path.suffix == Formula.SUFFIX:
            formula = Formula.load(path)
            return lambda: self._fitted(formula)
        network = Network.load(path)
        network.room_for(self.problem.terminal)
        return lambda: with_planner(self._fitted(network))

    def _with_base(self, lookahead: Lookahead) -> Lookahead:
        if trucks_are_scarce(self.problem.terminal) and (self.tuned or self._starts_shift):
            return replace(lookahead, mch=self.mch)
        return lookahead

    def _fitted(self, policy: Stored) -> Stored:
        return policy.with_mch(self.mch) if policy.needs_mch else policy


def _lookahead(name: str) -> Lookahead | None:
    """`lookahead`, with a budget (`lookahead-500`), a deadline (`lookahead-20ms`), or both."""
    if not (parts := re.fullmatch(r"lookahead(?:-(\d{1,9}))?(?:-(\d{1,9})ms)?", name)):
        return None
    rollouts = int(parts[1] or Lookahead.rollouts)
    if not 1 <= rollouts <= MAX_ROLLOUTS:
        raise InputError(f"lookahead takes from 1 to {MAX_ROLLOUTS:,} rollouts, not {rollouts:,}")
    return Lookahead(rollouts, deadline_s=int(parts[2]) / 1000 if parts[2] else math.inf)


def _fixed_vision(name: str) -> Policy | None:
    if not (parts := re.fullmatch(r"gafv-(paper-)?(\d{1,9})", name)):
        return None
    if not 1 <= (vision := int(parts[2])) <= MAX_VISION:
        raise InputError(f"a GA's vision must be from 1 to {MAX_VISION}, not {vision}")
    return FixedVision(vision, GaSettings.checked(PAPER_GA if parts[1] else {}))
