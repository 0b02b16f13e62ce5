"""The loss of one training step of `pgn`.

Early steps imitate optimal plans, with a cross-entropy loss on whether each link is in the optimum.
Later steps follow the policy gradient (REINFORCE) of the network's own sampled plans.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from data import random_stream
from matching.costs import CostMatrices
from matching.networks.matrix.decoding import SHARE_PER_PASS, remaining
from matching.networks.matrix.links import Links, list_links
from matching.networks.matrix.network import MatrixNetwork
from matching.networks.matrix.pointing import policy_gradient, take_best_links
from matching.solvers import jvc
from matching.training_settings import MatrixTraining

PASSES = 2  # as in decoding, the second pass sees what is left after the network's first picks
# Some imitation is kept in the later steps, so that a score still says how sure the network is.
LATE_IMITATION_WEIGHT = 0.2


class MatrixLearner:
    def __init__(self, settings: MatrixTraining, seed: int, worker: int, device: str) -> None:
        self.network = MatrixNetwork(settings.width, settings.depth).to(device)
        self.modules = [self.network]
        self._settings, self._seed, self._worker = settings, seed, worker

    def loss(self, matrices: CostMatrices, step: int) -> tuple[Tensor, dict[str, Tensor]]:
        imitates = step <= self._settings.imitation_share * self._settings.steps
        rng = random_stream(self._seed, "samples", self._worker, step)
        losses = []
        for _ in range(PASSES):
            links = list_links(matrices)
            logits = self.network.logits(links)
            scores = logits.detach().double().cpu().numpy()
            if self._settings.imitation_share:
                weight = 1.0 if imitates else LATE_IMITATION_WEIGHT
                losses.append(weight * _imitation_loss(logits, links, jvc(matrices)))
            if not imitates:
                noise = rng.gumbel(size=(self._settings.samples, len(scores)))
                gradient = torch.as_tensor(policy_gradient(links, scores, noise)).to(logits)
                losses.append(logits @ gradient)  # a surrogate loss that has this gradient
            matrices = remaining(matrices, take_best_links(links, scores, SHARE_PER_PASS))
        loss = torch.stack(losses).sum() / (matrices.cost.shape[0] * matrices.cost.shape[1])
        return loss, {"loss": loss}


def _imitation_loss(logits: Tensor, links: Links, best_columns: np.ndarray) -> Tensor:
    in_best = best_columns.ravel()[links.row] == links.column % links.shape[2]
    return binary_cross_entropy_with_logits(
        logits, torch.as_tensor(in_best).to(logits), reduction="sum"
    )
