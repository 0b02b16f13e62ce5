"""Time a network's update on the CPU and on this process's GPU, for `device = "auto"`."""

import time

import torch

from cluster.devices import Device, cuda_fault
from rl.dqn.module import QNetwork
from rl.dqn.settings import DqnSettings
from rl.dqn.shortlist import shortlist_size
from rl.trainer import one_thread
from sim.decisions import Network

UPDATES = 5

# An update of a GPU costs some milliseconds however small it is, so a CPU that is quicker than this
# is kept without a trial. A default training then never depends on a clock.
LEAST_CPU_S = 0.01

LEAD = 1.5  # that a GPU must have, since the trial leaves out the copying of new transitions


def chosen_device(settings: DqnSettings, network: Network, candidates: int) -> Device:
    """`cuda` if a single learner is clearly faster there, and otherwise the settings' device."""
    if settings.hardware != ("auto", 1) or not torch.cuda.is_available():
        return settings.device
    rows = min(candidates, shortlist_size(network.spec, settings.reach) or candidates)
    cpu_s = update_s(network, settings.batch_size, rows, "cpu")
    if cpu_s < LEAST_CPU_S or cuda_fault():
        return "cpu"
    gpu_s = update_s(network, settings.batch_size, rows, "cuda")
    return "cuda" if LEAD * gpu_s < cpu_s else "cpu"


def update_s(network: Network, batch_size: int, rows: int, device: str) -> float:
    """The least time of a forward and a backward pass, over `rows` candidates a decision."""
    module = QNetwork(network.spec, network.weights).to(device)
    observations = torch.ones(batch_size, rows, network.spec.width, device=device)
    times_s = []
    with one_thread():
        for _ in range(UPDATES):
            started_s = time.perf_counter()
            module(observations).sum().backward()
            if device == "cuda":
                torch.cuda.synchronize()
            times_s.append(time.perf_counter() - started_s)
    return min(times_s)
