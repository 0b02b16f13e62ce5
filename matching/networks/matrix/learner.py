"""One training step of `pgn`: first it imitates optimal plans, then it learns from its own."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from data import random_stream
from matching.costs import CostMatrices
from matching.networks.descent import Descent, seeded_weights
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
        with seeded_weights(seed):
            self.network = MatrixNetwork(settings.width, settings.depth).to(device)
        self._settings, self._steps = settings, 0
        self._rng = random_stream(seed, "samples", worker)
        self._descent = Descent([self.network], settings.learning_rate, settings.steps)

    def step(self, matrices: CostMatrices) -> dict[str, float]:
        imitates = self._steps < self._settings.imitation_share * self._settings.steps
        self._steps += 1
        losses = []
        for _ in range(LOOKS):
            links = list_links(matrices)
            logits = self.network.logits(links)
            scores = logits.detach().double().cpu().numpy()
            mimicry = _imitation_loss(logits, links, jvc(matrices))
            if imitates:
                losses.append(mimicry)
            else:
                noise = self._rng.gumbel(size=(self._settings.samples, len(scores)))
                gradient = torch.as_tensor(policy_gradient(links, scores, noise)).to(logits)
                kept = IMITATION_KEPT if self._settings.imitation_share else 0.0
                losses.append(logits @ gradient + kept * mimicry)
            matrices = without(matrices, point(links, scores, SHARE_PER_LOOK))
        rows = matrices.cost.shape[0] * matrices.cost.shape[1]
        self._descent.step(torch.stack(losses).sum() / rows)
        return {"imitation_loss": mimicry.item() / rows}


def _imitation_loss(logits: Tensor, links: Links, best_columns: np.ndarray) -> Tensor:
    in_best = best_columns.ravel()[links.row] == links.column % links.shape[2]
    return binary_cross_entropy_with_logits(
        logits, torch.as_tensor(in_best).to(logits), reduction="sum"
    )
