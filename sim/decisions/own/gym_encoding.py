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

# With so many actions or more, an axis that nearly matches their number counts as theirs too.
FEWEST_FOR_A_NEAR_MATCH = 5
MOST_BLOCKS, MOST_SPARE = 8, 2  # see `_slices`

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
    """Each action's own slices of an array, and the numbers that all actions share."""
    places = start + np.arange(math.prod(shape)).reshape(shape)
    is_shared, columns = np.ones(shape, bool), []
    if axes := [axis for axis, length in enumerate(shape) if _slices(length, actions)]:
        axis = min(axes, key=lambda axis: abs(shape[axis] - actions))
        length, slices = shape[axis], _slices(shape[axis], actions)
        for first, step in slices:
            label = f"from_{first}" if step == 1 else f"from_{first}_by_{step}"
            suffix = (label, "of_action") if len(slices) > 1 else ("of_action",)
            stride = step * math.prod(shape[axis + 1 :])
            for index, place in np.ndenumerate(places.take(first, axis)):
                own_name = "_".join(map(str, (name, *index, *suffix)))
                columns.append(Column(own_name, int(place), stride, min(length, actions)))
        if places.size > MOST_REPEATED:  # only the spare entries, at either end, are shared
            spare = length % actions if length > actions else 0
            np.moveaxis(is_shared, axis, 0)[spare : length - spare] = False
    for index in np.argwhere(is_shared)[: MAX_FEATURES + 1].tolist():
        own_name = name if places.size == 1 else "_".join(map(str, (name, *index)))
        columns.append(Column(own_name, int(places[tuple(index)]), 0, actions))
    return columns


def _slices(length: int, actions: int) -> list[tuple[int, int]]:
    """The ways in which an axis may have an entry for each action, each as a start and a step.

    An axis that is one short leaves out the last action, which is most likely to wait. A longer one
    may hold several entries for each action, in blocks or in turns, and a few spare ones at either
    end. Nothing says which, so every reading is offered, and the learner finds those that help.
    """
    if length == actions:
        return [(0, 1)]
    if actions < FEWEST_FOR_A_NEAR_MATCH:
        return []
    if length == actions - 1:
        return [(0, 1)]
    blocks, spare = divmod(length, actions)
    if not 1 <= blocks <= MOST_BLOCKS or spare > MOST_SPARE:
        return []
    slices = []
    for offset in dict.fromkeys((0, spare)):
        slices += [(offset + block * actions, 1) for block in range(blocks)]
        slices += [(offset + block, blocks) for block in range(blocks)]
    return list(dict.fromkeys(slices))


def _usable(name: str, taken: set[str]) -> str:
    """As a name in a formula, and unlike any other."""
    name = re.sub(r"\W", "_", name)
    if not name.isidentifier():
        name = f"observation_{name}"
    while name in taken or name in OPERATORS or keyword.iskeyword(name):
        name += "_"
    return name
