"""A network that scores the links of an assignment problem, by attention along rows and columns.

A link is an allowed cell of a matrix. The links of a whole batch are held in one flat list, with
each link's row and column beside it.
"""

import torch
from torch import Tensor, nn

LOGIT_LIMIT = 25.0  # `exp` cannot overflow below this, so a softmax need not subtract its maximum
LEAST_DEMAND = 0.02  # added to a line's demand, so that its logarithm stays finite


class Lines:
    """Groups the links by their row, or by their column: a line is either.

    Most lines of a padded batch have no link, so only those that have one are given a number.
    """

    def __init__(self, line_of_link: Tensor) -> None:
        ranks = (torch.bincount(line_of_link) > 0).cumsum(0)
        self._count = int(ranks[-1]) if len(ranks) else 0
        self._line = ranks[line_of_link] - 1

    def sum(self, scores: Tensor) -> Tensor:
        """Add up the scores of each line's links: from (head, link) to (head, line)."""
        totals = scores.new_zeros(len(scores), self._count)
        return totals.scatter_add_(1, self._line.expand_as(scores), scores)

    def spread(self, values: Tensor, axis: int) -> Tensor:
        """Hand each link the values of its line."""
        return values.index_select(axis, self._line)


class RowColumnAttention(nn.Module):
    """A residual layer that tells each link how it compares with the others in its row and column.

    Each head scores the links, and takes a softmax over every row and every column. A link is then
    updated from its own shares of those, and from its row's and its column's totals. Only the few
    heads are summed over lines, which is far cheaper than summing every channel. They are held as
    (head, link), because a CPU is slow on a short last axis.
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.bid = nn.Linear(width, heads)
        self.from_row = nn.Linear(2 * heads, width, bias=False)
        self.from_column = nn.Linear(2 * heads, width, bias=False)
        self.own = nn.Linear(width + 2 * heads, width)
        self.out = nn.Linear(width, width)

    def forward(self, links: Tensor, rows: Lines, columns: Lines) -> Tensor:
        scores = torch.addmm(self.bid.bias[:, None], self.bid.weight, links.T)
        scores = scores.clamp(-LOGIT_LIMIT, LOGIT_LIMIT).exp_()
        row_total, column_total = rows.sum(scores), columns.sum(scores)
        row_share = scores / rows.spread(row_total, 1)
        column_share = scores / columns.spread(column_total, 1)
        # The demand for a column is the sum of the shares that rows give it, and likewise for a
        # row. It is above 1 if several rows favour the same column.
        row_summary = torch.cat([row_total, rows.sum(column_share) + LEAST_DEMAND]).log()
        column_summary = torch.cat([column_total, columns.sum(row_share) + LEAST_DEMAND]).log()
        mixed = rows.spread(self.from_row(row_summary.T) + self.own.bias, 0)
        mixed += columns.spread(self.from_column(column_summary.T), 0)
        # This applies `own` to the links and their shares without joining them in a new tensor.
        of_links, of_shares = self.own.weight.T.split([links.shape[1], 2 * len(scores)])
        mixed.addmm_(links, of_links).addmm_(torch.cat([row_share, column_share]).T, of_shares)
        return self.out(mixed.relu_()).add_(links)


class LinkNetwork(nn.Module):
    """A stack of attention layers that gives each link a logit.

    No weight depends on the size of a matrix, or on the order of its rows and columns.
    """

    def __init__(self, features: int, width: int, depth: int) -> None:
        super().__init__()
        self.embed = nn.Linear(features, width)
        # Model files name their weights after this attribute.
        self.contests = nn.ModuleList(
            RowColumnAttention(width, max(1, width // 4)) for _ in range(depth)
        )
        self.score = nn.Linear(width, 1)

    def forward(self, features: Tensor, row: Tensor, column: Tensor) -> Tensor:
        """One logit for each link of a flat list."""
        rows, columns = Lines(row), Lines(column)
        links = self.embed(features)
        for layer in self.contests:
            links = layer(links, rows, columns)
        return self.logits_of(links)

    def logits_of(self, links: Tensor) -> Tensor:
        return torch.addmv(self.score.bias, links, self.score.weight[0])
