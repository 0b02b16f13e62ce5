"""What a cluster has, and how to ask it for more."""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from cluster import workarounds
from cluster.waiting import wait_for
from data import InputError
from data.words import counted

REPORT_LAG_S = 1.5  # within which Ray's counts show that an actor has ended


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_connected() -> bool:
    # Another thread may be halfway through importing Ray.
    return getattr(sys.modules.get("ray"), "is_initialized", bool)()


def capacity(resource: str) -> float:
    """What the cluster's nodes have now, whether it is in use or not."""
    if not is_connected():
        return 0
    import ray

    return ray.cluster_resources().get(resource, 0)


def live_nodes() -> list[dict[str, Any]]:
    import ray

    return [node for node in ray.nodes() if node["Alive"]]


def free(resource: str, hoped: float) -> float:
    """What no one holds. If that is less than was hoped, Ray's count is given time to settle."""
    import ray

    deadline_s = time.monotonic() + REPORT_LAG_S
    while (count := ray.available_resources().get(resource, 0)) < hoped:
        if time.monotonic() > deadline_s:
            break
        time.sleep(0.05)
    return count


def require(resource: str, count: float, who: str) -> None:
    """Return once the cluster is this large.

    A Ray that this process started cannot grow, so it is refused at once. Any other may gain
    nodes, with or without an autoscaler: Kubernetes' pods, for one, start at their own pace.
    """
    if count <= (most := capacity(resource)):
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


def require_free(resource: str, count: float, who: str) -> None:
    """Return once this much is free at one time, for work that cannot start with less."""
    require(resource, count, who)
    if free(resource, count) < count:
        with _demand(resource, count) as group:
            wait_for(lambda: group.wait(1), partial(describe_need, resource, count, who), quiet_s=0)


def describe_need(resource: str, count: float, who: str) -> str:
    return (
        f"{counted(count, resource)} for {who}: the cluster has {capacity(resource):g}, "
        f"and {free(resource, 0):g} free"
    )


def on_node(node_id: str) -> dict[str, Any]:
    """The options of a task or an actor that takes no CPU, and runs nowhere else."""
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    return {"num_cpus": 0, "scheduling_strategy": NodeAffinitySchedulingStrategy(node_id, False)}


def beside_the_driver() -> dict[str, Any]:
    """The options of a helping actor that is never lost with another node."""
    import ray

    return on_node(ray.get_runtime_context().get_node_id())


@contextmanager
def _demand(resource: str, count: float) -> Iterator[Any]:
    """A placement group, for which an autoscaler starts nodes.

    `request_resources` would replace the user's own request, and would outlive a killed driver.
    """
    from ray.util import placement_group, remove_placement_group

    group = placement_group([{resource: min(count, 1)}] * math.ceil(count))
    try:
        yield group
    finally:
        remove_placement_group(group)
