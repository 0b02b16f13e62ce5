"""The hard masks: which links, each a vehicle with a request or slot, may still be chosen."""

import torch
from torch import Tensor

from matching.costs import UNASSIGNED, CostMatrices


class PartialAssignment:
    """A batch of plans under construction. Taking only `eligible` links keeps them feasible."""

    def __init__(self, matrices: CostMatrices) -> None:
        cost = torch.tensor(matrices.cost)
        batch, rows, columns = cost.shape
        self.open = cost.isfinite()
        self.is_request = torch.arange(columns) < matrices.request_columns
        self.column_of = torch.full((batch, rows), UNASSIGNED)
        # In units of the instance's mean cost, so that kilometres and minutes look alike.
        cost = cost.where(self.open, 0)
        unit = cost.abs().sum((1, 2), keepdim=True) / self.open.sum((1, 2), keepdim=True)
        self.cost = (cost / unit.where(unit > 0, 1)).float()

    def eligible(self) -> Tensor:
        """The open request links, or the open slot links once there are none.

        This order loses nothing: once an optimum's requests are placed, no request link is open.
        """
        requests = self.open & self.is_request
        return torch.where(requests.flatten(1).any(1)[:, None, None], requests, self.open)

    def take(self, instance: Tensor, link: Tensor) -> None:
        """Take one link, numbered row by row, in each of these instances."""
        row, column = link // self.open.shape[2], link % self.open.shape[2]
        self.column_of[instance, row] = column
        self.open[instance, row, :] = False
        self.open[instance, :, column] = False
