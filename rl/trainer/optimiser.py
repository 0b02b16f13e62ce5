"""The optimiser of `rl.trainer.loop`."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import torch
import torch.distributed as distributed
from torch import Tensor, nn

MAX_GRADIENT_NORM = 1.0  # each network's gradient is clipped to this
WARM_UP_SHARE = 0.03  # of the steps, over which the learning rate rises from zero
ADAM_STATE_KEYS = ("step", "exp_avg", "exp_avg_sq")


class ScheduledAdam:
    """Adam with gradient clipping, a linear warm-up, and cosine decay of the learning rate.

    When several workers train together, each step uses the mean of their gradients.
    """

    def __init__(self, networks: Sequence[nn.Module], learning_rate: float, steps: int) -> None:
        self._networks = networks
        self._parameters = [each for network in networks for each in network.parameters()]
        self._optimiser = torch.optim.Adam(self._parameters, learning_rate, fused=True)
        self._peak_rate = learning_rate
        self._steps = steps
        self.steps_done = 0

    def step(self, loss: Tensor) -> None:
        self._optimiser.zero_grad()
        loss.backward()
        if distributed.is_initialized():
            self._average_gradients()
        for network in self._networks:
            nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM, foreach=True)
        self._optimiser.param_groups[0]["lr"] = self._peak_rate * self._rate_share()
        self._optimiser.step()
        self.steps_done += 1

    def state(self) -> dict[str, np.ndarray]:
        """The weights and Adam's moments, under keys such as `3.weights` for parameter 3."""
        tensors = {f"{index}.weights": each for index, each in enumerate(self._parameters)}
        for index, moments in self._optimiser.state_dict()["state"].items():
            tensors |= {f"{index}.{name}": tensor for name, tensor in moments.items()}
        arrays = {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}
        return arrays | {"steps_done": np.array([self.steps_done])}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.steps_done = int(state["steps_done"][0])
        adam_state = self._optimiser.state_dict()
        for index, parameter in enumerate(self._parameters):
            parameter.data.copy_(torch.tensor(state[f"{index}.weights"]))
            if f"{index}.step" in state:  # a parameter has no moments before its first gradient
                moments = {key: torch.tensor(state[f"{index}.{key}"]) for key in ADAM_STATE_KEYS}
                adam_state["state"][index] = moments | {"step": moments["step"].reshape(())}
        self._optimiser.load_state_dict(adam_state)

    def _rate_share(self) -> float:
        """The next step's learning rate, as a share of the peak."""
        warm_up = min(1.0, (self.steps_done + 1) / (WARM_UP_SHARE * self._steps))
        return warm_up * (1 + math.cos(math.pi * min(1.0, self.steps_done / self._steps))) / 2

    def _average_gradients(self) -> None:
        """All gradients go in one message, since each message costs a round trip."""
        gradients = [
            torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
            for parameter in self._parameters
        ]
        flat = nn.utils.parameters_to_vector(gradients) / distributed.get_world_size()
        distributed.all_reduce(flat)
        parts = flat.split([gradient.numel() for gradient in gradients])
        for parameter, part in zip(self._parameters, parts, strict=True):
            parameter.grad = part.view_as(parameter)
