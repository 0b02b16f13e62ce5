"""Replay buffers of plain arrays. RLlib's own holds episodes, and samples 50 times as slowly.

When each instance is played several times, the transitions of one instance at one step form a
group. They are stored side by side and sampled together, because `rl.dqn.learner` compares them.
"""

import math
from typing import Any

import numpy as np

from rl.dqn.rollouts import pad_candidates

Batch = dict[str, np.ndarray]
"""Transitions, one to a row, in columns that have RLlib's names."""

OBSERVATIONS = ("obs", "new_obs")  # the columns of the shape (row, candidate, width)
PLACE_IN_GROUP = "place"  # a stored column: the row's index within its group
GROUP = "group"  # a sampled column: a number that the rows of one group share


class ReplayBuffer:
    """A ring of the latest transitions, which are sampled uniformly."""

    def __init__(self, capacity: int, rng: np.random.Generator, group_size: int = 1) -> None:
        self.capacity = capacity
        self.added = 0
        self._group_size = group_size
        self._rng = rng
        self._columns: Batch = {}

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, batch: Batch) -> np.ndarray:
        """Store the rows in place of the oldest, and return where they went."""
        count = min(len(batch["actions"]), self.capacity)
        rows = (self.added + np.arange(count)) % self.capacity
        for name, column in batch.items():
            if name not in self._columns:
                self._columns[name] = np.zeros((self.capacity, *column.shape[1:]), column.dtype)
            if name in OBSERVATIONS:  # whichever has fewer candidates is padded to fit the other
                self._columns[name] = pad_candidates(self._columns[name], column.shape[1])
                column = pad_candidates(column, self._columns[name].shape[1])
            self._columns[name][rows] = column[-count:]
        self.added += count
        return rows

    def sample(self, size: int) -> Batch:
        rows = self._rng.integers(len(self), size=math.ceil(size / self._group_size))
        return self._take(self._with_their_groups(rows)[:size], np.ones(size, np.float32))

    def update_priorities(self, errors: np.ndarray) -> None:
        """Take in the last sample's temporal-difference errors. A uniform buffer ignores them."""

    def state(self) -> dict[str, Any]:
        columns = {name: column[: len(self)] for name, column in self._columns.items()}
        return {"columns": columns, "added": self.added, "random": self._rng.bit_generator.state}

    def restore(self, state: dict[str, Any]) -> None:
        self.add(state["columns"])
        self.added = state["added"]
        self._rng.bit_generator.state = state["random"]

    def _with_their_groups(self, rows: np.ndarray) -> np.ndarray:
        """For each row, `group_size` rows from the start of its group.

        A group is smaller if some of its plays ended early. Rows of the next then fill the gap.
        """
        starts = rows
        if PLACE_IN_GROUP in self._columns:
            starts = rows - self._columns[PLACE_IN_GROUP][rows]
        return (starts[:, None] + np.arange(self._group_size)).ravel() % len(self)

    def _take(self, rows: np.ndarray, weights: np.ndarray) -> Batch:
        batch = {name: column[rows] for name, column in self._columns.items()}
        if PLACE_IN_GROUP in batch:
            batch[GROUP] = rows - batch.pop(PLACE_IN_GROUP)
        return batch | {"weights": weights}


class PrioritisedBuffer(ReplayBuffer):
    """Prioritised experience replay.

    A row is drawn in proportion to its priority, which is its last error to the power `exponent`.
    Importance weights undo part of the bias that this causes. A new row gets the highest priority.

    In place of the usual sum tree, priorities are kept in blocks with a total for each. A draw
    finds its block and then its row, which NumPy can do for a whole sample at once.
    """

    IMPORTANCE_EXPONENT = 0.5  # often called beta; at 1, the weights would undo all of the bias
    MIN_ERROR = 1e-3  # is added to each error, so that every row can still be drawn
    BLOCK_ROWS = 64

    def __init__(
        self, capacity: int, rng: np.random.Generator, exponent: float, group_size: int = 1
    ) -> None:
        super().__init__(capacity, rng, group_size)
        self._exponent = exponent
        blocks = math.ceil(capacity / self.BLOCK_ROWS)
        self._priorities = np.zeros((blocks, self.BLOCK_ROWS))
        self._block_totals = np.zeros(blocks)

    def add(self, batch: Batch) -> np.ndarray:
        highest = self._priorities.max() or 1.0
        rows = super().add(batch)
        self._set_priorities(rows, highest)
        return rows

    def sample(self, size: int) -> Batch:
        draws = math.ceil(size / self._group_size)
        over_blocks = self._block_totals.cumsum()
        block = over_blocks.searchsorted(self._rng.uniform(0, over_blocks[-1], draws), "right")
        within = self._priorities[block].cumsum(axis=1)
        offset = (within > within[:, -1:] * self._rng.random((draws, 1))).argmax(axis=1)
        self._last_sample = self._with_their_groups(block * self.BLOCK_ROWS + offset)[:size]

        weights = self._priorities[block, offset] ** -self.IMPORTANCE_EXPONENT
        weights = weights.repeat(self._group_size)[:size]
        return self._take(self._last_sample, (weights / weights.max()).astype(np.float32))

    def update_priorities(self, errors: np.ndarray) -> None:
        self._set_priorities(self._last_sample, (np.abs(errors) + self.MIN_ERROR) ** self._exponent)

    def state(self) -> dict[str, Any]:
        return super().state() | {"priorities": self._priorities.ravel()[: len(self)]}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._set_priorities(np.arange(len(self)), state.get("priorities", 1.0))

    def _set_priorities(self, rows: np.ndarray, priorities: np.ndarray | float) -> None:
        self._priorities.put(rows, priorities)
        changed = np.unique(rows // self.BLOCK_ROWS)
        self._block_totals[changed] = self._priorities[changed].sum(axis=1)
