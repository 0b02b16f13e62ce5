"""Decide when to give up a task whose workers keep dying, and tell the user the likely cause."""

from collections.abc import Sequence
from typing import NamedTuple

from cluster.resources import live_nodes

MAX_DEATHS = 6  # a task is given up once this many of its workers have died from the same cause


class WorkerLocation(NamedTuple):
    """Where a worker's process runs."""

    node_id: str
    host: str
    error_log: str  # a pattern of file names on that host


class Death(NamedTuple):
    """The end of a worker that had been given a task."""

    worker: WorkerLocation
    is_out_of_memory: bool  # Ray ended it, because its node was running out of memory


def reason_to_give_up(deaths: Sequence[Death]) -> str | None:
    """Why a task whose workers died in these ways must not run again, or None if it may.

    A worker that died on a node which is still alive has crashed. Any other was lost with its node.
    Ray takes some seconds to notice that a node is gone, so all deaths are classed anew at each
    call.
    """
    if len(deaths) < MAX_DEATHS:
        return None
    if sum(death.is_out_of_memory for death in deaths) >= MAX_DEATHS:
        return (
            f"Ray ended a task's worker {MAX_DEATHS} times because its node was out of memory. "
            "Use fewer workers, or nodes with more memory"
        )
    alive = {node["NodeID"] for node in live_nodes()}
    workers = [death.worker for death in deaths if not death.is_out_of_memory]
    crashed = [worker for worker in workers if worker.node_id in alive]
    if len(crashed) >= MAX_DEATHS:
        return (
            f"a task killed its worker each time, in {MAX_DEATHS} tries on nodes that are still "
            "running. Its code, such as a simulator of your own, crashes (a segmentation fault), "
            "ends the process (exit or os._exit), or takes more memory than the system allows. "
            f"A crash leaves its traceback in {crashed[-1].error_log} on {crashed[-1].host}"
        )
    if len({worker.node_id for worker in workers} - alive) >= MAX_DEATHS:
        return (
            f"{MAX_DEATHS} nodes were lost, one after another, while they ran the same task. "
            "See why the cluster loses its nodes; `resume` then goes on from the last snapshot"
        )
    return None
