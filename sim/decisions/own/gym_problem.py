"""A Gymnasium environment as a decision problem, in either of two forms.

An environment that names its `features` and gives a two-dimensional observation has a row for each
candidate. Any other is an ordinary one, and an `Encoding` makes a row for each of its actions.
"""

import copy
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import EzPickle, seeding

from data import InputError
from sim.decisions.encoding import Encoder, Encoding, mask_or_none, without_mask
from sim.decisions.own.gym_conventions import (
    attribute_of,
    discrete_actions,
    mask_reader,
    no_mask,
)
from sim.decisions.own.gym_encoding import encoding_of
from sim.decisions.own.names import check_features
from sim.decisions.own.problem import Draw
from sim.decisions.own.repeatability import (
    global_generators_restored,
    reseed,
    seed_global_generators,
)
from sim.decisions.own.stepped import Simulator, SteppedProblem

FIRST_SEED = 3  # of no split


class GymProblem(SteppedProblem):
    def __init__(self, make: Callable[..., gym.Env], parameters: Mapping[str, object]) -> None:
        super().__init__()
        self._make, self._parameters = make, parameters

    def inspect(self) -> object:
        """Finds its features from a first observation. Gives what it has as `rules`."""
        simulator = self.simulator
        assert isinstance(simulator, _Environment)
        self.encoding = simulator.encoding
        self.features = self.encoding.features if self.encoding else simulator.features
        self.has_mask = simulator.read_mask is not no_mask
        self.known_in_advance = attribute_of(simulator.env, "known_in_advance") is True
        self.has_redraw = callable(attribute_of(simulator.env, "redraw"))
        return attribute_of(simulator.env, "rules")

    def check_actions(self) -> None:
        """After some episodes: an action that never has a row would silently never be taken."""
        simulator = self.simulator
        assert isinstance(simulator, _Environment)
        actions, rows = simulator.actions, simulator.row_counts
        if actions and len(rows) == 1 and (count := min(rows)) < int(actions.n):
            with self.blamed("action_space"):
                raise _unlike_rows(int(actions.n), count)

    def new_simulator(self) -> Simulator:
        files = self.setup.files
        first_file = self.path_of(Draw(0, files.of("train")[0])) if files else None
        with global_generators_restored():
            seed_global_generators(0)
            with self.blamed("__init__"), _np_random_seeded():
                env = self._make(**self._parameters)
                if not isinstance(env, gym.Env):
                    raise InputError(f"it must make a gymnasium.Env, not {env!r:.60}")
            return _Environment(env, first_file, self.blamed)


class _Environment(Simulator):
    info: Mapping[str, Any]

    def __init__(self, env: gym.Env, first_file: Path | None, blamed: Callable[[str], Any]) -> None:
        self.env, names = env, attribute_of(env, "features")
        with blamed("action_space"):
            self.actions = discrete_actions(env)
        with blamed("reset"):
            observation, info = self._reset(FIRST_SEED, first_file)
            self.read_mask = mask_reader(env, observation, info)
        self._first_action = int(self.actions.start) if self.actions else 0
        self.encoding: Encoding | None = None
        self.row_counts: set[int] = set()
        rows = without_mask(observation)
        if names is not None and not isinstance(rows, Mapping) and np.ndim(rows) == 2:
            with blamed("features"):
                self.features, self.most_candidates = check_features(names), max(1, len(rows))
            self._rows_of: Callable[[Any], Any] = self._own_rows
        elif self.actions:
            with blamed("reset"):
                own_names = names if isinstance(names, list | tuple) else None
                space = getattr(env, "observation_space", None)
                self.encoding = encoding_of(observation, space, self.actions, own_names)
            self._rows_of, self.most_candidates = Encoder(self.encoding).rows, int(self.actions.n)
        else:
            with blamed("reset"):
                raise InputError(
                    "the environment needs either a Discrete `action_space`, or `features` that "
                    "name the columns of an observation of the shape (candidates, features)"
                )

    def begin(self, seed: int, file: Path | None) -> None:
        self.accrued, self.has_ended = 0.0, False
        self._observation, self.info = self._reset(seed, file)
        self._look()

    def take(self, row: int) -> None:
        result: Any = self.env.step(self._first_action + row)
        try:
            self._observation, reward, terminated, truncated, self.info = result
            self.accrued -= float(reward)
        except (TypeError, ValueError):
            raise InputError(
                "step must return (observation, reward, terminated, truncated, info), where the "
                "reward is one number"
            ) from None
        if not math.isfinite(self.accrued):
            raise InputError(f"step gave a reward of {reward}")
        if terminated or truncated:
            self.has_ended = True
        else:
            self._look()

    def shown(self) -> tuple[Any, ...]:
        mask = np.ones(len(self.rows), bool) if self.mask is None else np.asarray(self.mask)
        return self._observation if self.encoding else np.asarray(self.rows), mask

    def branch(self, rng: np.random.Generator) -> "_Environment":
        if isinstance(self.env.unwrapped, EzPickle):
            raise InputError("a copy of an EzPickle environment starts afresh, so it cannot search")
        other, copies = copy.copy(self), dict[int, object]()
        other.env = copy.deepcopy(self.env, copies)
        reseed(copies.values(), rng)
        if callable(redraw := attribute_of(other.env, "redraw")):
            redraw(rng)
        other.read_mask = mask_reader(other.env, self._observation, self.info)
        if not self.encoding:
            other._rows_of = other._own_rows
        return other

    def row_of(self, action: int) -> int:
        return action - self._first_action if self.encoding else action

    def culprit(self, decisions: int) -> str:
        return "step" if decisions else "reset"

    def _reset(self, seed: int, file: Path | None) -> tuple[Any, Mapping[str, Any]]:
        options: dict[str, Any] = {"options": {"instance": file}} if file else {}
        try:
            result = self.env.reset(seed=seed, **options)
        except TypeError as error:
            if "reset() got an unexpected keyword" in str(error):
                error.add_note("Gymnasium has `def reset(self, *, seed=None, options=None)`")
            raise
        match result:
            case tuple((observation, Mapping() as info)):
                return observation, info
        raise InputError("reset must return (observation, info), where info is a dict")

    def _look(self) -> None:
        self.mask = self.read_mask(self._observation, self.info)
        if self.encoding and self.mask is not None:
            self.mask = mask_or_none(self.mask)
        self.rows = self._rows_of(self._observation)

    def _own_rows(self, observation: Any) -> Any:
        rows = without_mask(observation)
        if self.actions and len(rows) not in self.row_counts:
            self.actions = discrete_actions(self.env)  # which may change with the instance
            if self.actions and len(rows) > int(self.actions.n):
                raise _unlike_rows(int(self.actions.n), len(rows))
            self.row_counts.add(len(rows))
        return rows


@contextmanager
def _np_random_seeded() -> Iterator[None]:
    """Some environments draw their instance from `self.np_random` in their constructor.

    No seed has reached it by then, so each process would make another instance.
    """
    usual = seeding.np_random
    seeding.np_random = lambda seed=None: usual(0 if seed is None else seed)
    try:
        yield
    finally:
        seeding.np_random = usual


def _unlike_rows(actions: int, rows: int) -> InputError:
    return InputError(
        f"its action_space has {actions} actions, but its observation has {rows} rows. Each "
        "action needs a row of its own, such as one with a feature `is_wait` for waiting"
    )
