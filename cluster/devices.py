"""Decide where learners run: on a CPU or a GPU, and in this process or on Ray's workers.

Ray's count of GPUs includes cards that torch cannot use, so torch itself is asked as well.
"""

import logging
from functools import cache
from typing import Literal, NamedTuple

from cluster.resources import capacity, free, live_nodes, on_node, require
from cluster.shipping import shipped
from data import InputError
from data.words import counted

Device = Literal["auto", "cpu", "cuda"]


class Placement(NamedTuple):
    device: Literal["cpu", "cuda"]
    is_remote: bool  # on Ray's workers, and not in this process


def check_request(device: Device, processes: int) -> None:
    """Raise an error now, before any long work, if the learners could not be placed."""
    if device == "cuda" or processes > 1:
        place_learners(device, processes)


def place_learners(device: Device, processes: int, gpu_is_faster: bool = False) -> Placement:
    """Choose a device for `processes` learners, and wait until the cluster can hold them.

    A single learner stays in this process, unless only another node has a GPU for it. Small steps
    are slower on a GPU, so `auto` looks for one only if `gpu_is_faster`, which says that such work
    was timed on both devices.
    """
    if device == "auto" and not gpu_is_faster:
        device = "cpu"
    if processes == 1 and device != "cpu" and not cuda_fault():
        return Placement("cuda", is_remote=False)
    if device == "cuda":
        require_cuda(processes, counted(processes, "learner") + ' with device = "cuda"')
        return Placement("cuda", is_remote=True)
    if device == "auto" and capacity("GPU") >= processes and free("GPU", processes) >= processes:
        fault = _fault_in_cluster()
        if not fault:
            return Placement("cuda", is_remote=True)
        logging.getLogger("heuray").info("Learning on the CPU, because %s", fault)
    if processes > 1:
        require("CPU", processes, f"{processes} learners")
    return Placement("cpu", is_remote=processes > 1)


def require_cuda(count: float, who: str) -> None:
    """Wait until the cluster has `count` GPUs, and raise an error unless torch can use them."""
    require("GPU", count, who)
    fault = _fault_in_cluster()
    if fault:
        raise InputError(f"{who} cannot run, because {fault}")


def cuda_fault() -> str | None:
    """Why torch cannot compute on a GPU in this process, if it cannot."""
    import torch

    if not torch.cuda.is_available():
        return "it finds no CUDA device"
    try:
        (torch.ones(1, device="cuda") + 1).item()  # a card may be found, and yet be too old
    except (AssertionError, RuntimeError) as error:
        return str(error).partition("\n")[0]
    return None


def _fault_in_cluster() -> str | None:
    """Why torch cannot use some node's GPU, or None. Ray may place a learner on any such node."""
    for node in live_nodes():
        if not node["Resources"].get("GPU"):
            continue
        fault = _fault_on(node["NodeID"])
        if fault:
            return f"torch cannot use the GPU of {node['NodeManagerAddress']}: {fault}"
    return None


@cache
def _fault_on(node_id: str) -> str | None:
    """The result of `cuda_fault` on another node."""
    import ray

    # The task claims no GPU, so that it never waits for one. Ray would then hide all GPUs from it,
    # unless this variable is set.
    sees_all = {"env_vars": {"RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES": "1"}}
    ask = ray.remote(max_calls=1, runtime_env=sees_all, **on_node(node_id))(shipped(cuda_fault))
    try:
        return ray.get(ask.remote())
    except ray.exceptions.RayError as error:  # a broken driver can end the process that loads it
        return str(error).strip().splitlines()[-1]
