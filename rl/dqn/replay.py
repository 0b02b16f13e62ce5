"""Replay buffers of tensors, on the learner's device. Sampling them reads nothing back from it.

RLlib's own buffer holds episodes on the host, and samples 50 times as slowly.

When each instance is played several times, the transitions of one instance at one step form a
group. They are stored side by side and sampled together, because `rl.dqn.learner` compares them.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rl.dqn.transitions import PLACE_IN_GROUP, Batch

GROUP = "group"  # a sampled column: a number that the rows of one group share
ROW = "row"  # a sampled column: the row's place in the buffer

Sample = dict[str, Tensor]


class ReplayBuffer:
    """A ring of the latest transitions, which are sampled uniformly."""

    def __init__(self, capacity: int, group_size: int = 1, device: Any = "cpu") -> None:
        self.capacity = capacity
        self.added = 0
        self._device = device
        self._places = torch.arange(group_size, device=device)
        self._columns: Sample = {}

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, batch: Batch) -> Tensor:
        """Store the rows in place of the oldest, and return where they went."""
        count = min(len(batch["actions"]), self.capacity)
        rows = (self.added + torch.arange(count, device=self._device)) % self.capacity
        for name, array in batch.items():
            new = torch.as_tensor(np.require(array[len(array) - count :], requirements="W"))
            new = new.to(self._device)
            if name not in self._columns:
                self._columns[name] = new.new_zeros((self.capacity, *new.shape[1:]))
            if new.dim() > 1:  # whichever has fewer candidates is padded to fit the other
                self._columns[name] = _padded(self._columns[name], new.shape[1])
                new = _padded(new, self._columns[name].shape[1])
            self._columns[name].index_copy_(0, rows, new)
        self.added += count
        return rows

    def sample(self, draws: Tensor) -> Sample:
        """A group for each of the `draws`, which are random numbers from 0 to 1."""
        return self._with_their_groups((draws * len(self)).long())

    def state(self) -> dict[str, Any]:
        columns = {name: _array(column[: len(self)]) for name, column in self._columns.items()}
        return {"columns": columns, "added": self.added}

    def restore(self, state: dict[str, Any]) -> None:
        if state["added"]:
            self.add(state["columns"])
        self.added = state["added"]

    def _with_their_groups(self, rows: Tensor) -> Sample:
        """For each row, `group_size` rows from the start of its group.

        A group is smaller if some of its plays ended early. Rows of the next then fill the gap.
        """
        if PLACE_IN_GROUP in self._columns:
            starts = rows - self._columns[PLACE_IN_GROUP][rows]
            rows = (starts[:, None] + self._places).ravel() % len(self)
        sample = {name: column.index_select(0, rows) for name, column in self._columns.items()}
        if PLACE_IN_GROUP in sample:
            sample[GROUP] = rows - sample.pop(PLACE_IN_GROUP)
        return sample | {ROW: rows}


class PrioritisedBuffer(ReplayBuffer):
    """Prioritised experience replay.

    A row is drawn in proportion to its priority, which is its last error to the power `exponent`.
    Importance weights undo part of the bias that this causes. A new row gets the highest priority.

    In place of the usual sum tree, priorities are kept in blocks with a total for each. A draw
    finds its block and then its row, which takes a few operations for a whole sample.
    """

    IMPORTANCE_EXPONENT = 0.5  # often called beta; at 1, the weights would undo all of the bias
    MIN_ERROR = 1e-3  # is added to each error, so that every row can still be drawn
    BLOCK_ROWS = 64

    # Priorities are whole multiples of this. A GPU adds in any order, and only sums of integers
    # then come out the same each time.
    UNIT = 2.0**-20

    def __init__(
        self, capacity: int, exponent: float, group_size: int = 1, device: Any = "cpu"
    ) -> None:
        super().__init__(capacity, group_size, device)
        self._exponent = exponent
        shape = math.ceil(capacity / self.BLOCK_ROWS), self.BLOCK_ROWS
        self._priorities = torch.zeros(shape, dtype=torch.int64, device=device)
        self._block_totals = self._priorities.sum(1)

    def add(self, batch: Batch) -> Tensor:
        highest = self._priorities.max() if self.added else int(1 / self.UNIT)
        rows = super().add(batch)
        self._priorities.view(-1)[rows] = highest
        self._block_totals = self._priorities.sum(1)
        return rows

    def sample(self, draws: Tensor) -> Sample:
        over_blocks = self._block_totals.cumsum(0)
        points = (draws * (over_blocks[-1] - 1)).long()
        blocks = torch.searchsorted(over_blocks, points, right=True)
        within = self._priorities.index_select(0, blocks).cumsum(1)
        points = points - over_blocks[blocks] + within[:, -1]
        offsets = torch.searchsorted(within, points[:, None], right=True)[:, 0]
        rows = blocks * self.BLOCK_ROWS + offsets
        weights = self._priorities.take(rows) ** -self.IMPORTANCE_EXPONENT
        weights = (weights / weights.max())[:, None].expand(-1, len(self._places))
        return self._with_their_groups(rows) | {"weights": weights.ravel()}

    def update_priorities(self, rows: Tensor, errors: Tensor) -> None:
        """A row that was sampled twice keeps the larger error, whichever is written last."""
        priorities = (errors.abs().nan_to_num(posinf=0) + self.MIN_ERROR) ** self._exponent
        units = (priorities / self.UNIT).long()
        self._priorities.view(-1).scatter_reduce_(0, rows, units, "amax", include_self=False)
        blocks = rows // self.BLOCK_ROWS
        self._block_totals[blocks] = self._priorities.index_select(0, blocks).sum(1)

    def state(self) -> dict[str, Any]:
        priorities = _array(self._priorities.view(-1)[: len(self)]) * self.UNIT
        return super().state() | {"priorities": priorities}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        if "priorities" in state:
            self._priorities.view(-1)[: len(self)] = torch.tensor(state["priorities"] / self.UNIT)
            self._block_totals = self._priorities.sum(1)


def _padded(column: Tensor, candidates: int) -> Tensor:
    missing = candidates - column.shape[1]
    if missing <= 0:
        return column
    return torch.nn.functional.pad(column, (0, 0) * (column.dim() - 2) + (0, missing))


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.cpu().numpy()
