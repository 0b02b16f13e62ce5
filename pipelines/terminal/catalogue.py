"""Turn a policy's name or file into a policy for one terminal."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from data.errors import InputError, one_of, suggestion
from data.user_code.loading import run_user_code
from pipelines.terminal.learners import PAPER_GA
from rl.ga.policies import FixedVision
from rl.policy_files import read_policy
from sim import decisions
from sim.decisions.agent import Agent, user_act
from sim.decisions.plans import MAX_VISION, GaSettings
from sim.terminal import DispatchPolicy, Formula, Lookahead, Network, OwnRule, Problem, tune_mch
from sim.terminal.planning.clairvoyant import Clairvoyant
from sim.terminal.policies.auto import Auto
from sim.terminal.policies.heuristics import HEURISTICS, Heuristic
from sim.terminal.policies.learned import SHIPPED_NETWORK, Learned, layout, needs_mch
from sim.terminal.policies.lookahead import trucks_are_scarce
from sim.terminal.policies.mch import Mch
from sim.terminal.policies.outlook_rules import OUTLOOK_RULES
from sim.terminal.policies.search import Search

BASELINE = "mch"
DEFAULT_POLICY = "auto"
REFERENCE = "clairvoyant"  # it knows the future, so it is compared but never recommended
SEARCH = "+search"  # after the name of a policy, for a search that it guides
# The policies that `evaluate` compares, unless a user names others.
COMPARED = (*HEURISTICS, "least-regret", "lookahead", "network", "network+search")
BUILT_IN = (DEFAULT_POLICY, *COMPARED, *OUTLOOK_RULES, "gafv-10")
MAX_ROLLOUTS = 1_000_000

Entrant = DispatchPolicy | Clairvoyant  # anything that can take part in a comparison


class Catalogue:
    """The policies for one problem, as in `Catalogue(problem)["least-wait"]`.

    It tunes mch the first time that a policy needs it. For a restored live shift, pass the `mch`
    that was saved and `starts_shift=False`, so that lookahead goes on as it began.
    """

    def __init__(
        self, problem: Problem, seed: int = 0, mch: Mch | None = None, starts_shift: bool = True
    ) -> None:
        self.problem, self.seed = problem, seed
        self.tuned = mch  # None until a policy has needed it
        self._starts_shift = starts_shift

    @property
    def mch(self) -> Mch:
        self.tuned = self.tuned or tune_mch(self.problem, self.seed)
        return self.tuned

    def __getitem__(self, name: str) -> DispatchPolicy:
        """A policy that can dispatch a real shift."""
        policy = self.entrant(name)
        if isinstance(policy, Clairvoyant):
            raise InputError(f"{name} reads future service times, so only `evaluate` can use it")
        return policy

    def entrant(self, name: str) -> Entrant:
        """Any policy, for a comparison."""
        return self.check(name)()

    def check(self, name: str) -> Callable[[], Entrant]:
        """Refuse a bad name or file at once, and return a function that builds the policy.

        Slow work, such as tuning mch, waits until that function is called.
        """
        if name == DEFAULT_POLICY:
            search = Search(self._guide("network"))
            return lambda: Auto(search, self._with_base(Lookahead()))
        if name == BASELINE:
            return lambda: self.mch
        if name == REFERENCE:
            return Clairvoyant
        if name in HEURISTICS:
            return lambda: Heuristic(name)
        if name in OUTLOOK_RULES:
            return lambda: Learned(self.problem.rule(name))
        if parts := re.fullmatch(r"(.+)\+search(?:-(\d{1,9}))?", name):
            guide, rollouts = self._guide(parts[1]), _rollouts(parts[2], Search.rollouts)
            return lambda: Search(guide, rollouts)
        if lookahead := _lookahead(name):
            return lambda: self._with_base(lookahead)
        if policy := _fixed_vision(name):
            return lambda: self.fitted(policy)
        path = SHIPPED_NETWORK if name == "network" else Path(name)
        if not path.is_file():
            known = (*BUILT_IN, REFERENCE)
            raise InputError(f"{name!r} is no policy and no file; {suggestion(name, known)}")
        if path.suffix == ".py":
            own = _own(path)
            return lambda: self.fitted(own)
        trained = read_policy(path, layout(self.problem.terminal))
        return lambda: self.fitted(trained)

    def fitted(self, policy: DispatchPolicy | decisions.Policy) -> DispatchPolicy:
        """The policy as a dispatch policy for this terminal, with tuned mch if it reads that."""
        if isinstance(policy, DispatchPolicy):
            return policy
        return Learned(policy, self.mch if needs_mch(policy) else None)

    def _guide(self, name: str) -> Learned:
        """The policy before `+search`, which must give each candidate a score."""
        guide = self.entrant(name)
        if isinstance(guide, Learned) and _scores_candidates(guide.policy):
            return guide
        raise InputError(
            f"{name} cannot guide a search: that takes a formula, or a set network whose only "
            "actions are queues"
        )

    def _with_base(self, lookahead: Lookahead) -> Lookahead:
        """Where trucks are scarce, lookahead's rollouts follow tuned mch."""
        if trucks_are_scarce(self.problem.terminal) and (self.tuned or self._starts_shift):
            return replace(lookahead, mch=self.mch)
        return lookahead


def _scores_candidates(policy: decisions.Policy) -> bool:
    if isinstance(policy, Network):
        spec = policy.spec
        return spec.shape == "set" and spec.queues and not spec.first_candidate
    return isinstance(policy, Formula)


def _own(path: Path) -> OwnRule | Agent:
    """A Python file with a rule that scores one queue, or with an agent of `TerminalEnv`."""
    names = run_user_code(path)
    if "score" in names:
        return OwnRule(names["score"], path)
    if "act" not in names:
        raise InputError(f"{path} does not define score(queue), or act(observation, mask)")
    from sim.terminal.env import ACTIONS  # which loads Gymnasium

    actions = one_of("kind of actions", ACTIONS)(str(names.get("actions", "queues")))
    return Agent(user_act(names["act"], path), ACTIONS[actions])


def _lookahead(name: str) -> Lookahead | None:
    """`lookahead`, with a budget (`lookahead-500`), a deadline (`lookahead-20ms`), or both."""
    parts = re.fullmatch(r"lookahead(?:-(\d{1,9}))?(?:-(\d{1,9})ms)?", name)
    if not parts:
        return None
    rollouts = _rollouts(parts[1], Lookahead.rollouts)
    return Lookahead(rollouts, deadline_s=int(parts[2]) / 1000 if parts[2] else math.inf)


def _rollouts(digits: str | None, default: int) -> int:
    rollouts = int(digits or default)
    if not 1 <= rollouts <= MAX_ROLLOUTS:
        raise InputError(f"a search takes from 1 to {MAX_ROLLOUTS:,} rollouts, not {rollouts:,}")
    return rollouts


def _fixed_vision(name: str) -> FixedVision | None:
    """`gafv-10` is a GA that plans ten dispatches. `gafv-paper-10` has the thesis's settings."""
    parts = re.fullmatch(r"gafv-(paper-)?(\d{1,9})", name)
    if not parts:
        return None
    vision = int(parts[2])
    if not 1 <= vision <= MAX_VISION:
        raise InputError(f"a GA's vision must be from 1 to {MAX_VISION}, not {vision}")
    return FixedVision(vision, GaSettings.checked(PAPER_GA if parts[1] else {}))
