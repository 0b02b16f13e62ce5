"""A network that scores the cells of a matrix, of which one is wanted in each row and column."""

import torch
from torch import Tensor, nn


class Contest(nn.Module):
    """Links bid within their rows and their columns, and hear how the bidding went.

    Only the few bids are pooled, which is far cheaper than pooling every channel.
    """

    def __init__(self, width: int, bids: int) -> None:
        super().__init__()
        self.bid = nn.Linear(width, bids)
        self.from_row = nn.Linear(2 * bids, width, bias=False)
        self.from_column = nn.Linear(2 * bids, width, bias=False)
        self.own = nn.Linear(width + 2 * bids, width)
        self.out = nn.Linear(width, width)

    def forward(
        self, links: Tensor, row: Tensor, column: Tensor, rows: int, columns: int
    ) -> Tensor:
        bids = self.bid(links)
        row_share, row_level = _softmax(bids, row, rows)
        column_share, column_level = _softmax(bids, column, columns)
        # A column that several rows favour is over-subscribed, like a lot at an auction.
        row_news = torch.cat([row_level, _demand(column_share, row, rows)], 1)
        column_news = torch.cat([column_level, _demand(row_share, column, columns)], 1)
        mixed = self.own(torch.cat([links, row_share, column_share], 1))
        mixed += self.from_row(row_news).index_select(0, row)
        mixed += self.from_column(column_news).index_select(0, column)
        return links + self.out(mixed.relu_())


class LinkNetwork(nn.Module):
    """No weight depends on the size of a matrix, or on the order of its rows and columns."""

    def __init__(self, features: int, width: int, depth: int) -> None:
        super().__init__()
        self.embed = nn.Linear(features, width)
        self.contests = nn.ModuleList(Contest(width, max(1, width // 4)) for _ in range(depth))
        self.score = nn.Linear(width, 1)

    def forward(self, features: Tensor, row: Tensor, column: Tensor) -> Tensor:
        """One logit for each link of a flat list."""
        (rows, row), (columns, column) = _renumbered(row), _renumbered(column)
        links = self.embed(features)
        for contest in self.contests:
            links = contest(links, row, column, rows, columns)
        return self.score(links).squeeze(1)


def _renumbered(groups: Tensor) -> tuple[int, Tensor]:
    """Number only the groups that have a link, since most of a padded batch has none."""
    ranks = (torch.bincount(groups) > 0).cumsum(0)
    return (int(ranks[-1]) if len(ranks) else 0), ranks[groups] - 1


def _sum(values: Tensor, groups: Tensor, count: int) -> Tensor:
    spread = groups[:, None].expand_as(values)  # scatter_add is quicker than index_add on a CPU
    return values.new_zeros(count, values.shape[1]).scatter_add_(0, spread, values)


def _softmax(values: Tensor, groups: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each link's share of its group, and each group's soft maximum."""
    top = values.new_full((count, values.shape[1]), -torch.inf)
    top.scatter_reduce_(0, groups[:, None].expand_as(values), values.detach(), "amax")
    weights = (values - top.index_select(0, groups)).clamp(min=-20).exp()  # no denormal numbers
    totals = _sum(weights, groups, count)
    return weights / totals.index_select(0, groups), top + totals.log()


def _demand(shares: Tensor, groups: Tensor, count: int) -> Tensor:
    return (_sum(shares, groups, count) + 0.02).log()
