"""Make a seed decide an episode of a user's simulator, and check that it does.

Methods are compared in pairs, on the same instances. That holds only if a seed decides an episode,
whatever was played before it. heuray seeds the global random generators itself, and replays
episodes to find any other source of difference.
"""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any

import numpy as np
from numba import _helperlib
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.typing import ArrayLike

from data import InputError

KEPT_NUMBERS = 64  # of a trace
FEWEST_OWN_NUMBERS = 8  # see `first_of_same`


class Trace:
    """What an instance showed of itself: a hash of it all, and its first different numbers."""

    RECORD = np.dtype([("hash", "S16"), ("numbers", "f8", KEPT_NUMBERS)])

    def __init__(self) -> None:
        self._hash, self._numbers = blake2b(digest_size=16), dict[float, None]()

    def add(self, values: ArrayLike) -> None:
        array = np.asarray(values)
        self._hash.update(array.tobytes())
        if len(self._numbers) < KEPT_NUMBERS:
            numbers = structured_to_unstructured(array) if array.dtype.names else array
            if numbers.dtype.kind in "biuf":
                self._numbers |= dict.fromkeys(numbers[np.isfinite(numbers)].tolist())

    def record(self) -> tuple[bytes, list[float]]:
        return self._hash.digest(), [*self._numbers, *[np.nan] * KEPT_NUMBERS][:KEPT_NUMBERS]


def first_of_same(traces: np.ndarray, costs: np.ndarray) -> list[int]:
    """For each episode, the first one that was of the same instance. `costs` has a column for each.

    Equal episodes may be repeats, as when a simulator picks among a few files. They may also be
    independent draws that came out alike, such as two days on which nothing broke down. They count
    as repeats only if chance cannot explain the match: all episodes are equal, or these agree on
    several numbers that are not common to all.
    """
    keys = [
        (trace["hash"], column.tobytes()) for trace, column in zip(traces, costs.T, strict=True)
    ]
    if len(set(keys)) == 1:
        return [0] * len(keys)
    numbers = [row[~np.isnan(row)].tolist() for row in traces["numbers"]]
    episodes_with = Counter(number for each in numbers for number in each)
    first_with, firsts = dict[tuple[bytes, bytes], int](), []
    for episode, (key, shown) in enumerate(zip(keys, numbers, strict=True)):
        own = sum(episodes_with[number] < len(keys) for number in shown)
        firsts.append(first_with.setdefault(key, episode) if own >= FEWEST_OWN_NUMBERS else episode)
    return firsts


def differences(values: ArrayLike, replayed: ArrayLike) -> np.ndarray:
    """The places at which they differ by more than rounding."""
    return np.flatnonzero(~np.isclose(values, replayed, rtol=1e-7, atol=1e-9, equal_nan=True))


def check_repeats(values: np.ndarray, replayed: np.ndarray, verb: str = "cost") -> None:
    if len(differing := differences(values, replayed)):
        first, again = values[differing[0]], replayed[differing[0]]
        raise InputError(
            f"a seed must decide an episode, so that all policies meet the same instances. But "
            f"played twice, one rule on one seed {verb} {first:g}, and then {again:g}. Either the "
            "simulator draws from a generator of its own, perhaps in its constructor: draw only "
            "from the rng that you are given, or from self.np_random after "
            "super().reset(seed=seed). Or an episode leaves something behind for the next, as a "
            "global variable or a normalising wrapper does: set all that changes anew at the start "
            "of each episode"
        )


def seed_global_generators(seed: int) -> None:
    """For a simulator that calls `random.random()` or `np.random.random()`."""
    random.seed(seed)
    np.random.seed(seed % 2**32)


@contextmanager
def global_generators_restored() -> Iterator[None]:
    """The caller may draw from them too, as DEAP does."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@contextmanager
def all_generators_restored() -> Iterator[None]:
    """Also those that `random` and `np.random` stand for in a kernel, which are numba's own."""
    helpers: Any = _helperlib
    places = helpers.rnd_get_py_state_ptr(), helpers.rnd_get_np_state_ptr()
    states = [helpers.rnd_get_state(place) for place in places]
    try:
        with global_generators_restored():
            yield
    finally:
        for place, state in zip(places, states, strict=True):
            helpers.rnd_set_state(place, state)


def reseed(objects: Iterable[object], rng: np.random.Generator) -> None:
    """Give a new state to each of these objects that is a random generator."""
    for each in objects:
        if isinstance(each, np.random.Generator):
            each.bit_generator.state = type(each.bit_generator)(rng.integers(2**63)).state
        elif isinstance(each, np.random.RandomState | random.Random):
            each.seed(int(rng.integers(2**32)))
