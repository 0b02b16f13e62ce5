"""Turn an ordinary environment's observation into a row of features for each of its actions.

A policy of heuray scores candidates, each from its own row. An ordinary Gymnasium environment gives
one observation for all of its actions, so each action's row is made of:

- `action`, its number, and where there are few actions a flag `action_is_3` and so on for each;
- its own slice of any array that has an axis as long as the number of actions, such as the weights
  of the items that can be packed;
- all other numbers of the observation, which are the same in every row.

An encoding is stored in the policy's file, so that the policy can be used without the environment.
"""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from data import InputError, Settings

ACTION, MASK = "action", "action_mask"


class Part(Settings):
    """One array or number of an observation."""

    keys: tuple[str | int, ...] = ()  # that lead to it through dicts and tuples
    size: int = 1  # its count of numbers

    categories: tuple[int, int] | None = None
    """For a Discrete value: the first category and their count. A flag for each follows it."""

    @property
    def length(self) -> int:
        """In the vector of all the observation's values."""
        return self.size + (self.categories[1] if self.categories else 0)


class Column(NamedTuple):
    """Row `a` has `values[start + stride * a]` if `a < rows`, and otherwise 0."""

    name: str
    start: int
    stride: int  # 0 for a value that all rows share
    rows: int


class Encoding(Settings):
    actions: int
    first_action: int = 0
    flags_actions: bool = False  # whether each action has a feature that is 1 in its row alone
    parts: tuple[Part, ...] = ()
    columns: tuple[Column, ...] = ()

    @property
    def features(self) -> tuple[str, ...]:
        return *self._action_features, *(column.name for column in self.columns)

    @property
    def fixed_values(self) -> np.ndarray:
        """They follow the observation's values: a 0, and then each action's own features."""
        return np.append(0.0, self._action_table)

    @property
    def places(self) -> np.ndarray:
        """For each action and feature, where its value is among the observed and the fixed ones."""
        zero, table = sum(part.length for part in self.parts), self._action_table
        rows = np.arange(self.actions)
        places = [zero + 1 + np.arange(table.size).reshape(table.shape)]
        for column in self.columns:
            own = np.where(rows < column.rows, column.start + column.stride * rows, zero)
            places.append(own[:, None])
        return np.hstack(places)

    @property
    def _action_table(self) -> np.ndarray:
        numbers = self.first_action + np.arange(self.actions, dtype=float)[:, None]
        return np.hstack([numbers, np.eye(self.actions)]) if self.flags_actions else numbers

    @property
    def _action_features(self) -> Iterator[str]:
        yield ACTION
        for row in range(self.actions if self.flags_actions else 0):
            yield f"{ACTION}_is_{self.first_action + row}".replace("-", "minus_")


class Encoder:
    """Applies an encoding. It has working memory, so each thread needs its own."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding, self._places = encoding, encoding.places
        observed = np.zeros(sum(part.length for part in encoding.parts))
        self._values = np.concatenate([observed, encoding.fixed_values])

    def rows(self, observation: Any) -> np.ndarray:
        for part, own, flags in self._slices:
            value = observation
            try:
                for key in part.keys:
                    value = value[key]
                own[:] = np.asarray(value).reshape(part.size)
            except (LookupError, TypeError, ValueError):
                raise InputError(_unlike(part, value)) from None
            if part.categories:
                flags[:] = own[0] - part.categories[0] == np.arange(len(flags))
        return self._values.take(self._places)

    @cached_property
    def _slices(self) -> list[tuple[Part, np.ndarray, np.ndarray]]:
        """Where each part's numbers go, and its flags."""
        slices, start = [], 0
        for part in self._encoding.parts:
            whole = self._values[start : start + part.length]
            slices.append((part, whole[: part.size], whole[part.size :]))
            start += part.length
        return slices


def mask_or_none(mask: Any) -> Any:
    """None, which allows every action, in place of a mask that allows none.

    Many environments give such a mask when nothing fits any more, and end at the next action.
    """
    return mask if mask is not None and np.count_nonzero(mask) else None


def without_mask(observation: Any) -> Any:
    """A Dict that holds a mask and one more entry stands for that entry."""
    if isinstance(observation, dict) and len(observation) == 2 and MASK in observation:
        [observation] = [value for key, value in observation.items() if key != MASK]
    return observation


def _unlike(part: Part, value: Any) -> str:
    place = "observation" + "".join(f"[{key!r}]" for key in part.keys)
    found = f"the keys {list(value)}" if isinstance(value, Mapping) else f"{value!r:.60}"
    if isinstance(value, np.ndarray):
        found = f"{math.prod(value.shape)}"
    return f"{place} must have {part.size} numbers, as it had at first, but has {found}"
