"""Lost-sales inventory as an ordinary Gymnasium environment, with nothing of heuray's in it.

heuray train examples/inventory.py --horizon 300 --warm-up 20 --at-least fill_rate=0.95 --method es
"""

import gymnasium as gym
import numpy as np


class Inventory(gym.Env):
    """Each day an order is placed, an earlier one arrives, and demand is met from stock or lost."""

    def __init__(self, lead_time=2, penalty=4.0, mean_demand=5.0, largest_order=12):
        self.lead_time, self.penalty, self.mean_demand = lead_time, penalty, mean_demand
        self.action_space = gym.spaces.Discrete(largest_order + 1)
        self.observation_space = gym.spaces.Dict(
            stock=gym.spaces.Box(0, np.inf, ()),
            on_order=gym.spaces.Box(0, largest_order, (lead_time - 1,)),
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.stock, self.on_order = 0, [0] * (self.lead_time - 1)
        self.demanded = self.sold = 0
        return self.observe(), {}

    def step(self, order):
        demand = self.np_random.poisson(self.mean_demand)
        sold = min(demand, self.stock)
        cost = (self.stock - sold) + self.penalty * (demand - sold)
        self.demanded, self.sold = self.demanded + demand, self.sold + sold
        arriving, *self.on_order = [*self.on_order, order]
        self.stock += arriving - sold
        return self.observe(), -cost, False, False, {"fill_rate": self.sold / max(1, self.demanded)}

    def observe(self):
        return {"stock": self.stock, "on_order": self.on_order}
