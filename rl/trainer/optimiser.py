"""The gradient step that trains every network."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import torch
import torch.distributed as distributed
from torch import Tensor, nn

GRADIENT_LIMIT = 1.0
WARM_UP_SHARE = 0.03
MOMENTS = ("step", "exp_avg", "exp_avg_sq")


class ScheduledAdam:
    """Adam on a cosine schedule. Under Ray Train, the workers' gradients are averaged."""

    def __init__(self, networks: Sequence[nn.Module], learning_rate: float, steps: int) -> None:
        self._networks = networks
        self._parameters = [each for network in networks for each in network.parameters()]
        self._optimiser = torch.optim.Adam(self._parameters, learning_rate, fused=True)
        self._peak_rate, self._steps, self.steps_done = learning_rate, steps, 0

    def step(self, loss: Tensor) -> None:
        self._optimiser.zero_grad()
        loss.backward()
        if distributed.is_initialized():
            self._average_gradients()
        for network in self._networks:
            nn.utils.clip_grad_norm_(network.parameters(), GRADIENT_LIMIT, foreach=True)
        self._optimiser.param_groups[0]["lr"] = self._peak_rate * self._rate_share()
        self._optimiser.step()
        self.steps_done += 1

    def state(self) -> dict[str, np.ndarray]:
        """The weights and Adam's moments."""
        tensors = {f"{index}.weights": each for index, each in enumerate(self._parameters)}
        for index, moments in self._optimiser.state_dict()["state"].items():
            tensors |= {f"{index}.{name}": tensor for name, tensor in moments.items()}
        arrays = {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}
        return arrays | {"steps_done": np.array([self.steps_done])}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.steps_done, saved = int(state["steps_done"][0]), self._optimiser.state_dict()
        for index, parameter in enumerate(self._parameters):
            parameter.data.copy_(torch.tensor(state[f"{index}.weights"]))
            if f"{index}.step" in state:
                moments = {name: torch.tensor(state[f"{index}.{name}"]) for name in MOMENTS}
                saved["state"][index] = moments | {"step": moments["step"].reshape(())}
        self._optimiser.load_state_dict(saved)

    def _rate_share(self) -> float:
        warmed = min(1.0, (self.steps_done + 1) / (WARM_UP_SHARE * self._steps))
        return warmed * (1 + math.cos(math.pi * min(1.0, self.steps_done / self._steps))) / 2

    def _average_gradients(self) -> None:
        """In one message, since a small network's many tensors would each cost a round trip."""
        own = [torch.zeros_like(p) if p.grad is None else p.grad for p in self._parameters]
        flat = nn.utils.parameters_to_vector(own) / distributed.get_world_size()
        distributed.all_reduce(flat)
        for parameter, part in zip(
            self._parameters, flat.split([g.numel() for g in own]), strict=True
        ):
            parameter.grad = part.view_as(parameter)
