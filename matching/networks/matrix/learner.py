"""One training step of `pgn`: first it imitates optimal plans, then it learns from its own."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from data import random_stream
from matching.costs import CostMatrices
from matching.networks.matrix.decoding import SHARE_PER_LOOK, without
from matching.networks.matrix.links import Links, list_links
from matching.networks.matrix.network import MatrixNetwork
from matching.networks.matrix.pointing import point, policy_gradient
from matching.solvers import jvc
from matching.training_settings import MatrixTraining

LOOKS = 2  # it also trains on what is left after its own first picks
IMITATION_KEPT = 0.2  # of its weight, so that a score still says how sure the network is


class MatrixLearner:
    def __init__(self, settings: MatrixTraining, seed: int, worker: int, device: str) -> None:
        self.network = MatrixNetwork(settings.width, settings.depth).to(device)
        self.modules = [self.network]
        self._settings, self._seed, self._worker = settings, seed, worker

    def loss(self, matrices: CostMatrices, step: int) -> tuple[Tensor, dict[str, float]]:
        imitates = step <= self._settings.imitation_share * self._settings.steps
        rng = random_stream(self._seed, "samples", self._worker, step)
        losses = []
        for _ in range(LOOKS):
            links = list_links(matrices)
            logits = self.network.logits(links)
            scores = logits.detach().double().cpu().numpy()
            if self._settings.imitation_share:
                weight = 1.0 if imitates else IMITATION_KEPT
                losses.append(weight * _imitation_loss(logits, links, jvc(matrices)))
            if not imitates:
                noise = rng.gumbel(size=(self._settings.samples, len(scores)))
                losses.append(
                    logits @ torch.as_tensor(policy_gradient(links, scores, noise)).to(logits)
                )
            matrices = without(matrices, point(links, scores, SHARE_PER_LOOK))
        loss = torch.stack(losses).sum() / (matrices.cost.shape[0] * matrices.cost.shape[1])
        return loss, {"loss": loss.item()}


def _imitation_loss(logits: Tensor, links: Links, best_columns: np.ndarray) -> Tensor:
    in_best = best_columns.ravel()[links.row] == links.column % links.shape[2]
    return binary_cross_entropy_with_logits(
        logits, torch.as_tensor(in_best).to(logits), reduction="sum"
    )
