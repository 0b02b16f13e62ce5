"""The policy that searches, and its name."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar, Self, cast

from data import InputError
from sim.decisions.agent import HandOver, RowActions, hand_over
from sim.decisions.own.problem import OwnEpisode, OwnProblem
from sim.decisions.own.repeatability import differences
from sim.decisions.own.search import beam
from sim.decisions.own.search.rollouts import Choice, Rollouts
from sim.decisions.own.search.sampling import FEWEST_FUTURES, best_on_average
from sim.decisions.policy import Episode, Policy
from sim.decisions.view import Layout

SUFFIX = re.compile(r"\+search(?:-(?:(?P<rollouts>\d+)|(?P<seconds>\d+\.?\d*)s))?$")
# Rollouts for each decision:
DEFAULT_IF_KNOWN, DEFAULT_IF_REDRAWN, MOST_ROLLOUTS = 16, 96, 100_000


@dataclass(frozen=True)
class Search(Policy):
    HANDS_OVER: ClassVar[bool] = True

    policy: Policy
    rollouts: int
    seconds: float | None = None  # for an episode

    @classmethod
    def named(cls, suffix: re.Match[str], policy: Policy, problem: OwnProblem) -> Self:
        """From a match of SUFFIX. Refuses a problem on which a search could see the future."""
        if not (problem.known_in_advance or problem.has_redraw):
            raise InputError(
                f"+search plays copies of an episode, which could show it the future of "
                f"{problem.name}. If a policy may know a whole instance from the start, set "
                "`known_in_advance = True` beside the features. Otherwise give the problem a "
                "method `redraw`, which draws anew all that is still unknown"
            )
        if policy.HANDS_OVER:
            raise InputError("+search takes a rule, a formula or a network that calls no GA")
        if problem.setup.bounds:
            raise InputError("+search lowers the cost alone, so it cannot keep bounds on measures")
        seconds = float(suffix["seconds"]) if suffix["seconds"] else None
        default = DEFAULT_IF_REDRAWN if problem.has_redraw else DEFAULT_IF_KNOWN
        rollouts = MOST_ROLLOUTS if seconds else int(suffix["rollouts"] or default)
        fewest = 2 * FEWEST_FUTURES if problem.has_redraw else 2
        if seconds == 0 or not fewest <= rollouts <= MOST_ROLLOUTS:
            raise InputError(
                f"+search takes {fewest} to {MOST_ROLLOUTS:,} rollouts a decision, as in "
                "+search-100, or the seconds for an instance, as in +search-2s"
            )
        _check_copies_are_apart(policy, problem)
        return cls(policy, rollouts, seconds)

    def compiled(self, layout: Layout) -> HandOver:
        return hand_over(RowActions(layout))

    def finish(self, episode: Episode, parameters: Any) -> Episode:
        """It follows a plan for as long as the episode goes as planned, and otherwise samples."""
        episode, view = cast(OwnEpisode, episode), parameters.decision
        problem = episode.problem
        rollouts = Rollouts(self.policy, problem, self.rollouts, self.seconds)
        choice = Choice.next_in(episode, view)
        may_be_certain = not (problem.has_redraw or problem.setup.long_run)
        plan = beam.planned(choice, rollouts) if choice and may_be_certain else None
        while choice:
            if plan and plan[-1].shown != beam.shown(choice):
                plan = None
            if plan is None:
                row = best_on_average(choice, rollouts)
            else:
                row = plan.pop().row if plan else rollouts.ranked(choice)[0]
            episode.take(choice.rows.tolist().index(row))
            choice = Choice.next_in(episode, view)
        return episode


class _Glance(Search):
    """It makes rollouts at the first choice, and then plays as its policy does, all the same."""

    def finish(self, episode: Episode, parameters: Any) -> Episode:
        episode, view = cast(OwnEpisode, episode), parameters.decision
        rollouts = Rollouts(self.policy, episode.problem, self.rollouts, None)
        if choice := Choice.next_in(episode, view):
            best_on_average(choice, rollouts)
        while choice:
            episode.take(choice.rows.tolist().index(rollouts.ranked(choice)[0]))
            choice = Choice.next_in(episode, view)
        return episode


def _check_copies_are_apart(policy: Policy, problem: OwnProblem) -> None:
    """Rollouts must leave the real episode as it was."""
    instance = problem.draw("train", 1)
    glancing = _Glance(policy, 2 * FEWEST_FUTURES)
    if len(differences(policy.run(instance)["cost"], glancing.run(instance)["cost"])):
        with problem.blamed():
            raise InputError(
                "playing a copy of an episode changed the episode itself, so +search cannot "
                "run. Keep all that changes in the simulator's own state, and none in globals"
            )
