"""Count a cluster's CPUs and GPUs, and ask it for more.

A `resource` is Ray's name for one, "CPU" or "GPU". `who` names the work that needs it in messages,
as in "4 workers".
"""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from cluster import workarounds
from cluster.waiting import wait_for
from data import InputError
from data.words import counted

if TYPE_CHECKING:
    from ray.util.placement_group import PlacementGroup

REPORT_LAG_S = 1.5  # Ray's counts may take this long to show that an actor has ended

PLACING_S = 10  # in which Ray places a group once there is room for it


def usable_cores() -> int:
    """How many of this machine's CPUs the process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def is_connected() -> bool:
    """Whether this process is connected to a Ray. Asking does not import Ray."""
    ray = sys.modules.get("ray")
    # Another thread may be halfway through importing Ray, so the function may not be there yet.
    if ray is None or not hasattr(ray, "is_initialized"):
        return False
    return ray.is_initialized()


def capacity(resource: str) -> float:
    """What the cluster's nodes have now, whether it is in use or not."""
    if not is_connected():
        return 0
    import ray

    return ray.cluster_resources().get(resource, 0)


def live_nodes() -> list[dict[str, Any]]:
    import ray

    return [node for node in ray.nodes() if node["Alive"]]


def free(resource: str, expected: float = 0) -> float:
    """How much of a resource is not in use.

    Ray's count lags a little, so a count below `expected` is given a moment to catch up.
    """
    import ray

    deadline_s = time.monotonic() + REPORT_LAG_S
    while True:
        count = ray.available_resources().get(resource, 0)
        if count >= expected or time.monotonic() > deadline_s:
            return count
        time.sleep(0.05)


def require(resource: str, count: float, who: str) -> None:
    """Wait until the cluster has `count` of a resource, whether it is in use or not.

    A Ray that this process started cannot grow, so a request beyond it is refused at once. Any
    other may gain nodes, with or without an autoscaler: Kubernetes' pods, for one, start at their
    own pace.
    """
    most = capacity(resource)
    if count <= most:
        return
    if not is_connected() or workarounds.is_started_here():
        raise InputError(
            f"{who} would need {counted(count, resource)}, and there can be only {most:g}"
        )
    with _demand(resource, count) as group:
        wait_for(
            lambda: group.wait(1) or count <= capacity(resource),
            partial(describe_need, resource, count, who),
            quiet_s=0,
        )
        # The new nodes may be taking the group's bundles just now. If it were removed in the middle
        # of that, their resources could stay reserved for good.
        group.wait(PLACING_S)


def require_free(resource: str, count: float, who: str) -> None:
    """Return once this much is free at one time, for work that cannot start with less."""
    require(resource, count, who)
    if free(resource, count) < count:
        with _demand(resource, count) as group:
            wait_for(lambda: group.wait(1), partial(describe_need, resource, count, who), quiet_s=0)


def describe_need(resource: str, count: float, who: str) -> str:
    """What is awaited and what the cluster has, for a message about waiting."""
    return (
        f"{counted(count, resource)} for {who}: the cluster has {capacity(resource):g}, "
        f"and {free(resource):g} free"
    )


def on_node(node_id: str) -> dict[str, Any]:
    """Ray's options for a task or an actor that runs on this node only, and takes no CPU."""
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    strategy = NodeAffinitySchedulingStrategy(node_id, soft=False)
    return {"num_cpus": 0, "scheduling_strategy": strategy}


def beside_the_driver() -> dict[str, Any]:
    """Ray's options for an actor on the driver's node, where it outlives the loss of any other."""
    import ray

    return on_node(ray.get_runtime_context().get_node_id())


@contextmanager
def _demand(resource: str, count: float) -> Iterator["PlacementGroup"]:
    """Ask for resources with a placement group, for which an autoscaler starts nodes.

    Ray's `request_resources` is not used, because it would replace the user's own request and would
    outlive a killed driver.
    """
    from ray.util import placement_group, remove_placement_group

    group = placement_group([{resource: min(count, 1)}] * math.ceil(count))
    try:
        yield group
    finally:
        remove_placement_group(group)
