"""Online bin packing, on the distributions of FunSearch's two test sets.

heuray train examples/suite/online_bins.py --set items=weibull --set sees_all=true

Each item must be packed before the next is seen. The cost is the room that is wasted, in bins.
"""

from typing import NamedTuple

import numpy as np

from sim.decisions import CompiledProblem, kernel

CAPACITIES = {"weibull": 100, "or3": 150}
COUNTS = {"weibull": 5000, "or3": 500}  # of the items in an instance


class Packing(NamedTuple):
    items: np.ndarray
    bins: np.ndarray  # by room: the number of bins that have so much left
    packed: np.ndarray  # the number of items

    @kernel(allocates=False, boundscheck=False)
    def observe(self, observation, mask):
        """Bins with the same room are one candidate. The last row is a new bin."""
        if self.packed[0] == len(self.items):
            return
        item, capacity = self.items[self.packed[0]], len(self.bins) - 1
        for room in range(item, capacity + 1):
            if self.bins[room] or room == capacity:
                mask[room], row, left = True, observation[room], room - item
                row[0], row[1], row[2], row[3] = item, room, left, self.bins[room]
                row[4], row[5] = room == capacity, left == 0
                sees_all = len(row) > 7
                row[6] = self.bins[left] if left >= (1 if sees_all else item) else 0
                if sees_all:
                    row[7] = 1 / np.sqrt(len(self.items) - self.packed[0])

    @kernel(allocates=False)
    def step(self, room):
        item, capacity = self.items[self.packed[0]], len(self.bins) - 1
        self.packed[0] += 1
        self.bins[room] -= room < capacity
        self.bins[room - item] += 1
        return (room == capacity) - item / capacity


def packing(items, capacity):
    return Packing(items.astype(np.int64), np.zeros(capacity + 1, np.int64), np.zeros(1, np.int64))


class OnlineBins(CompiledProblem):
    def __init__(self, items="weibull", sees_all=False, count=None):
        """Without `sees_all`, a policy sees only the item and the bins that it fits.

        `bins_with_left` is then 0 where the item would not fit those bins.
        """
        self.items, self.capacity, self.count = items, CAPACITIES[items], count or COUNTS[items]
        self.most_candidates = self.capacity + 1
        self.features = ("item", "room", "left", "bins_with_room", "is_new", "is_exact")
        self.features += ("bins_with_left", "nearness_of_end") if sees_all else ("bins_with_left",)
        self.rules = {"best-fit": "left"}
        if sees_all:  # it keeps the sum of the squared numbers of bins with each room low
            self.rules["sum-of-squares"] = (
                "(left > 0) * (2 * bins_with_left + 1) - (is_new < 1) * (2 * bins_with_room - 1)"
            )

    def reset(self, rng):
        if self.items == "or3":
            return packing(rng.integers(20, 101, self.count), self.capacity)
        return packing(np.clip(np.round(45 * rng.weibull(3, self.count)), 1, 100), self.capacity)

    def read(self, path):
        """The capacity, and then the items in their order."""
        capacity, *items = map(int, path.read_text("utf-8-sig").split())
        return packing(np.array(items), capacity)

    def measure(self, state):
        fewest = np.ceil(state.items.sum() / self.capacity)
        return {"bins": state.bins.sum(), "fewest_bins": fewest}
