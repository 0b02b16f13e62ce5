"""What a cluster can supply. Ray would wait for ever for the rest, so we refuse it at once."""

import os
import sys
from typing import Any, Literal, NamedTuple

from data import InputError

Device = Literal["auto", "cpu", "cuda"]


class Placement(NamedTuple):
    device: Literal["cpu", "cuda"]
    is_remote: bool  # on Ray's workers, and not in this process


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_connected() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


def capacity(resource: str) -> float:
    """What the cluster has now or, if that is more, what its autoscaler may start."""
    if not is_connected():
        return 0
    import ray
    from ray._private.state import state

    at_most = state.get_max_resources_from_cluster_config() or {}
    return max(ray.cluster_resources().get(resource, 0), at_most.get(resource, 0))


def require(resource: str, count: float, who: str) -> None:
    if count > (most := capacity(resource)):
        raise InputError(
            f"{who} would need {count:g} {resource}(s), and there can be only {most:g}"
        )


def beside_the_driver() -> dict[str, Any]:
    """The options of a helping actor that takes no CPU, and is never lost with another node."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    return {"num_cpus": 0, "scheduling_strategy": here}


def check_request(device: Device, processes: int) -> None:
    if device == "cuda" or processes > 1:
        place_learners(device, processes)


def place_learners(device: Device, processes: int) -> Placement:
    """One learner stays in this process, unless only another node has a GPU for it."""
    import torch

    if processes == 1 and device != "cpu" and torch.cuda.is_available():
        return Placement("cuda", is_remote=False)
    if device == "cuda" or (device == "auto" and capacity("GPU") >= processes):
        require("GPU", processes, f'{processes} learner(s) with device = "cuda"')
        return Placement("cuda", is_remote=True)
    if processes > 1:
        require("CPU", processes, f"{processes} learners")
    return Placement("cpu", is_remote=processes > 1)
