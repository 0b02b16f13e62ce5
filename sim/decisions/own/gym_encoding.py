"""Work out the encoding of an ordinary environment, from its spaces and a first observation."""

import keyword
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from data import InputError
from sim.decisions.encoding import MASK, Column, Encoding, Part
from sim.decisions.expressions import OPERATORS
from sim.decisions.own.names import MAX_FEATURES

MOST_FLAGGED_ACTIONS, MOST_FLAGGED_CATEGORIES = 8, 64

# An array with a slice for each action is also given whole to every row, if it has at most so many
# numbers: the match of its length may be chance, and a small array costs little.
MOST_REPEATED = 16

# With so many actions or more, an axis that is one shorter also counts as theirs. The last action
# is then most likely to wait or to refuse.
FEWEST_FOR_A_SPARE_ACTION = 5

Keys = tuple[str | int, ...]


def encoding_of(
    observation: Any, space: Any, actions: gym.spaces.Discrete, names: Sequence[str] | None
) -> Encoding:
    """`names` are the user's for the numbers of a flat observation."""
    count, parts, columns, start = int(actions.n), list[Part](), list[Column](), 0
    for keys, array, categories in _leaves(observation, space, ()):
        name = "_".join(map(str, keys)) if keys and isinstance(keys[0], str) else None
        name = name or "_".join(map(str, ("observation", *keys)))
        if names is not None and not keys and len(names) == array.size:
            columns += [Column(each, start + n, 0, count) for n, each in enumerate(names)]
        else:
            columns += _columns(name, array.shape, start, count)
        for index in range(categories[1] if categories else 0):
            flag = f"{name}_is_{(categories or (0,))[0] + index}"
            columns.append(Column(flag, start + 1 + index, 0, count))
        parts.append(Part(keys=keys, size=array.size, categories=categories))
        start += parts[-1].length
        if len(columns) > MAX_FEATURES:
            raise InputError(
                f"its observation has over {MAX_FEATURES:,} numbers for each action. Wrap the "
                "environment so that it gives fewer; heuray does not learn from images"
            )
    bare = Encoding(
        actions=count,
        first_action=int(actions.start),
        flags_actions=2 < count <= MOST_FLAGGED_ACTIONS,
        parts=tuple(parts),
    )
    taken, named = set(bare.features), []
    for column in columns:
        named.append(column._replace(name=_usable(column.name, taken)))
        taken.add(named[-1].name)
    return bare.override(columns=named)


def _leaves(
    value: Any, space: Any, keys: Keys
) -> Iterator[tuple[Keys, np.ndarray, tuple[int, int] | None]]:
    """Each array or number, with its keys and any categories."""
    inner = getattr(space, "spaces", None)
    if isinstance(value, Mapping):
        for key in sorted(value.keys() - {MASK}, key=str):
            yield from _leaves(value[key], inner.get(key) if inner else None, (*keys, key))
    elif isinstance(value, tuple) and (inner or not all(map(np.isscalar, value))):
        for index, each in enumerate(value):
            yield from _leaves(each, inner[index] if inner else None, (*keys, index))
    else:
        try:
            array = np.asarray(value, float)
        except (TypeError, ValueError):
            if keys and isinstance(value, str):  # such as a mission in words, which has no use here
                return
            raise InputError(
                f"its observation must be made of numbers, not {value!r:.60}"
            ) from None
        is_category = isinstance(space, gym.spaces.Discrete)
        is_flagged = is_category and 2 < space.n <= MOST_FLAGGED_CATEGORIES
        yield keys, array, (int(space.start), int(space.n)) if is_flagged else None


def _columns(name: str, shape: tuple[int, ...], start: int, actions: int) -> list[Column]:
    size = math.prod(shape)
    places = start + np.arange(size).reshape(shape)
    lengths = [actions, actions - 1] if actions >= FEWEST_FOR_A_SPARE_ACTION else [actions]
    axis = next((shape.index(length) for length in lengths if length in shape), None)
    columns = []
    if axis is not None:
        stride, first = math.prod(shape[axis + 1 :]), np.asarray(places.take(0, axis))
        for index, place in np.ndenumerate(first):
            own_name = "_".join(map(str, (name, *index, "of_action")))
            columns.append(Column(own_name, int(place), stride, shape[axis]))
    if axis is None or size <= MOST_REPEATED:
        for index, place in np.ndenumerate(places):
            own_name = name if size == 1 else "_".join(map(str, (name, *index)))
            columns.append(Column(own_name, int(place), 0, actions))
            if len(columns) > MAX_FEATURES:
                break
    return columns


def _usable(name: str, taken: set[str]) -> str:
    """As a name in a formula, and unlike any other."""
    name = re.sub(r"\W", "_", name)
    if not name.isidentifier():
        name = f"observation_{name}"
    while name in taken or name in OPERATORS or keyword.iskeyword(name):
        name += "_"
    return name
