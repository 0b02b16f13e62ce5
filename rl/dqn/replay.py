"""A replay buffer of plain arrays. RLlib's own holds episodes, and samples 50 times as slowly."""

from typing import Any

import numpy as np

from rl.dqn.rollouts import widened

Batch = dict[str, np.ndarray]  # columns under RLlib's names
OBSERVATIONS = ("obs", "new_obs")  # (row, candidate, width); the last number marks open candidates
# Rows of one instance and step form a group, which is stored and sampled together.
PLACE, GROUP = "place", "group"  # a row's number in its group; in a sample, its group's number


class ReplayBuffer:
    def __init__(self, capacity: int, rng: np.random.Generator, group_size: int = 1) -> None:
        self.capacity, self.added, self._group_size = capacity, 0, group_size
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
            if name in OBSERVATIONS:
                self._columns[name] = widened(self._columns[name], column.shape[1])
                column = widened(column, self._columns[name].shape[1])
            self._columns[name][rows] = column[-count:]
        self.added += count
        return rows

    def state(self) -> dict[str, Any]:
        columns = {name: column[: len(self)] for name, column in self._columns.items()}
        return {"columns": columns, "added": self.added, "random": self._rng.bit_generator.state}

    def restore(self, state: dict[str, Any]) -> None:
        self.add(state["columns"])
        self.added, self._rng.bit_generator.state = state["added"], state["random"]

    def sample(self, size: int) -> Batch:
        rows = self._rng.integers(len(self), size=-(-size // self._group_size))
        return self._take(self._with_their_groups(rows)[:size], np.ones(size, np.float32))

    def _with_their_groups(self, rows: np.ndarray) -> np.ndarray:
        firsts = rows - self._columns[PLACE][rows] if PLACE in self._columns else rows
        return (firsts[:, None] + np.arange(self._group_size)).ravel() % len(self)

    def _take(self, rows: np.ndarray, weights: np.ndarray) -> Batch:
        batch = {name: column[rows] for name, column in self._columns.items()}
        if PLACE in batch:
            batch[GROUP] = rows - batch.pop(PLACE)
        return batch | {"weights": weights}

    def learned(self, errors: np.ndarray) -> None:
        """Hear the temporal-difference errors of the last sample."""


class PrioritisedBuffer(ReplayBuffer):
    """Samples rows by their last error, and weights them to undo some of that bias."""

    CORRECTION = 0.5
    BLOCK = 64  # rows; a draw finds its block, then its row, which spares a sum over all rows

    def __init__(
        self, capacity: int, rng: np.random.Generator, exponent: float, group_size: int = 1
    ) -> None:
        super().__init__(capacity, rng, group_size)
        self._exponent, self._totals = exponent, np.zeros(-(-capacity // self.BLOCK))
        self._blocks = np.zeros((len(self._totals), self.BLOCK))

    def add(self, batch: Batch) -> np.ndarray:
        highest = self._blocks.max() or 1.0
        rows = super().add(batch)
        self._set_priorities(rows, highest)
        return rows

    def sample(self, size: int) -> Batch:
        running, draws = self._totals.cumsum(), -(-size // self._group_size)
        block = running.searchsorted(self._rng.uniform(0, running[-1], draws), "right")
        within = self._blocks[block].cumsum(1)
        place = (within > within[:, -1:] * self._rng.random((draws, 1))).argmax(1)
        self._sampled = self._with_their_groups(block * self.BLOCK + place)[:size]
        weights = (self._blocks[block, place] ** -self.CORRECTION).repeat(self._group_size)[:size]
        return self._take(self._sampled, (weights / weights.max()).astype(np.float32))

    def learned(self, errors: np.ndarray) -> None:
        self._set_priorities(self._sampled, (np.abs(errors) + 1e-3) ** self._exponent)

    def state(self) -> dict[str, Any]:
        return super().state() | {"priorities": self._blocks.ravel()[: len(self)]}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._set_priorities(np.arange(len(self)), state.get("priorities", 1.0))

    def _set_priorities(self, rows: np.ndarray, priorities: np.ndarray | float) -> None:
        self._blocks.put(rows, priorities)
        changed = np.unique(rows // self.BLOCK)
        self._totals[changed] = self._blocks[changed].sum(1)
