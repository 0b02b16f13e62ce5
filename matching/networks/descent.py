"""The gradient step that every network's learner takes."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
import torch.distributed as distributed
from torch import Tensor, nn

GRADIENT_LIMIT = 1.0
WARM_UP_SHARE = 0.03


class Descent:
    """Adam on a cosine schedule. Under Ray Train, the workers' gradients are averaged."""

    def __init__(self, networks: list[nn.Module], learning_rate: float, steps: int) -> None:
        self._networks = networks
        self._parameters = [each for network in networks for each in network.parameters()]
        self._optimiser = torch.optim.Adam(self._parameters, learning_rate, fused=True)
        self._schedule = torch.optim.lr_scheduler.LambdaLR(self._optimiser, _rate_share(steps))

    def step(self, loss: Tensor) -> None:
        self._optimiser.zero_grad()
        loss.backward()
        if distributed.is_initialized():
            self._average_gradients()
        for network in self._networks:
            nn.utils.clip_grad_norm_(network.parameters(), GRADIENT_LIMIT, foreach=True)
        self._optimiser.step()
        self._schedule.step()

    def _average_gradients(self) -> None:
        """In one message, since a small network's many tensors would each cost a round trip."""
        own = [torch.zeros_like(p) if p.grad is None else p.grad for p in self._parameters]
        flat = nn.utils.parameters_to_vector(own) / distributed.get_world_size()
        distributed.all_reduce(flat)
        for parameter, part in zip(
            self._parameters, flat.split([g.numel() for g in own]), strict=True
        ):
            parameter.grad = part.view_as(parameter)


def _rate_share(steps: int) -> Callable[[int], float]:
    def share(step: int) -> float:
        warmed = min(1.0, (step + 1) / (WARM_UP_SHARE * steps))
        return warmed * (1 + math.cos(math.pi * min(1.0, step / steps))) / 2

    return share


@contextmanager
def seeded_weights(seed: int) -> Iterator[None]:
    """Networks built here start the same on every worker, and the caller's draws are untouched."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield
