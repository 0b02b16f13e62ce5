"""What the network knows about a link. Only eligible links are described, in one flat list.

A convolution of width 1 sees one link at a time, and a cost alone does not tell a good link from
a bad one. So the dynamic features set each link against its rivals in its row and its column.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from matching.networks.paper.masks import PartialAssignment

STATIC_FEATURES = 2
DYNAMIC_FEATURES = 21

# The differences that decide an assignment are small beside the mean cost, so they are scaled up.
MAGNIFICATION = 5.0


class EligibleLinks(NamedTuple):
    """The links that may be taken next, with one entry for each in every tensor."""

    instance: Tensor
    link: Tensor  # the index of its cell in the instance's flattened matrix
    static: Tensor  # features that stay the same while the plan is built
    dynamic: Tensor  # features that change with each link taken


class _Rivals(NamedTuple):
    """For each link: the mean of its row's or column's links, and the least of the others."""

    mean: Tensor
    best_other: Tensor


def describe_links(state: PartialAssignment) -> EligibleLinks:
    eligible = state.eligible()
    instance, row, column = eligible.nonzero(as_tuple=True)
    link = row * eligible.shape[2] + column

    def of_links(features: list[Tensor]) -> Tensor:
        return torch.stack([f.expand_as(eligible)[instance, row, column] for f in features], 1)

    static = of_links([state.cost, state.is_request.float()]).asinh()
    differences = (MAGNIFICATION * of_links(_cost_differences(state.cost, eligible))).asinh()
    dynamic = torch.cat([differences, of_links(_supply_and_demand(state, eligible))], dim=1)
    return EligibleLinks(instance, link, static, dynamic)


def _cost_differences(cost: Tensor, eligible: Tensor) -> list[Tensor]:
    """Each link's cost less the means, and less the best rival, of its row and its column."""
    in_row, in_column = _rivals(cost, eligible, 2), _rivals(cost, eligible, 1)
    mean = (cost * eligible).sum((1, 2), keepdim=True) / _count(eligible, (1, 2)).clamp(min=1)
    # A long trip is dear for every vehicle; taking that out shows who suits it, and vice versa.
    within_column, within_row = cost - in_column.mean, cost - in_row.mean
    return [
        cost - mean,
        within_row,
        within_column,
        within_row + within_column - (cost - mean),
        cost - in_row.best_other,
        cost - in_column.best_other,
        within_column - _rivals(within_column, eligible, 2).best_other,
        within_row - _rivals(within_row, eligible, 1).best_other,
    ]


def _supply_and_demand(state: PartialAssignment, eligible: Tensor) -> list[Tensor]:
    """Who has few options left, which side is in surplus, and who is wanted at a station."""
    row_options, column_options = _count(eligible, (2,)), _count(eligible, (1,))
    vehicles = _count(row_options > 0, (1,))
    targets = _count(column_options > 0, (2,))
    slots = state.open & ~state.is_request
    slot_options = _count(slots, (2,))
    can_charge = slot_options > 0
    # Each vehicle spreads one claim over its slots. `slot_contest` is the mean number of claims on
    # a vehicle's slots: above 1, other vehicles could fill them too.
    slot_claims = (slots / slot_options.clamp(min=1)).sum(1, keepdim=True)
    slot_contest = (slots * slot_claims).sum(2, keepdim=True) / slot_options.clamp(min=1)
    slot_cost = state.cost.where(slots, torch.inf).amin(2, keepdim=True).where(can_charge, 0)
    surplus_without_chargers = _count((row_options > 0) & ~can_charge, (1,)) - targets
    return [
        1 / row_options.clamp(min=1),
        1 / column_options.clamp(min=1),
        (targets - row_options).asinh(),
        (vehicles - column_options).asinh(),
        (vehicles - targets).asinh(),
        (vehicles - targets).sign(),
        surplus_without_chargers.clamp(-2, 1),
        can_charge.float(),
        can_charge * (vehicles > targets).float(),
        can_charge * (surplus_without_chargers >= 0).float(),
        slot_contest,
        (slot_contest - 1).clamp(0, 1),
        slot_cost.asinh(),
    ]


def _rivals(value: Tensor, eligible: Tensor, axis: int) -> _Rivals:
    number = _count(eligible, (axis,))
    masked = value.where(eligible, torch.inf)
    best, where_best = masked.min(axis, keepdim=True)
    second = masked.scatter(axis, where_best, torch.inf).amin(axis, keepdim=True)
    best_other = torch.where(masked == best, second, best).where(number > 1, value)
    mean = (value * eligible).sum(axis, keepdim=True) / number.clamp(min=1)
    return _Rivals(mean, best_other)


def _count(flags: Tensor, axes: tuple[int, ...]) -> Tensor:
    return flags.float().sum(axes, keepdim=True)
