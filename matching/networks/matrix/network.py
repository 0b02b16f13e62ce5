"""The `pgn` network: a `LinkNetwork` that reads the features of cost matrices."""

from functools import partial

import torch
from torch import Tensor

from matching.instances import Floats
from matching.networks.link_network import LinkNetwork
from matching.networks.matrix.decoding import DECODERS, solve_in_parts
from matching.networks.matrix.links import FEATURES, Links
from matching.solvers import Solver


class MatrixNetwork(LinkNetwork):
    NAME = "pgn"

    def __init__(self, width: int, depth: int) -> None:
        super().__init__(FEATURES, width, depth)
        self.sizes = {"width": width, "depth": depth}

    def logits(self, links: Links) -> Tensor:
        device = self.score.weight.device
        arrays = links.features, links.row, links.column
        return self(*(torch.as_tensor(array, device=device) for array in arrays))

    @torch.inference_mode()
    def scores(self, links: Links) -> Floats:
        return self.logits(links).double().cpu().numpy()

    def solver(self, decoding: str = "greedy") -> Solver:
        return partial(solve_in_parts, partial(DECODERS[decoding], self.scores))
