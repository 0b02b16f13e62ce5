"""When a task that keeps losing its worker is given up, and what the user is told of the cause."""

from collections.abc import Sequence
from typing import NamedTuple

from cluster.resources import live_nodes

MOST_DEATHS = 6  # of one task's workers, from one cause


class Whereabouts(NamedTuple):
    """Where a worker's process runs."""

    node_id: str
    host: str
    error_log: str  # a pattern of file names on that host


class Death(NamedTuple):
    """The end of a worker that had been given a task."""

    worker: Whereabouts
    is_for_memory: bool  # Ray ended it, because its node was running out of memory


def reason_to_give_up(deaths: Sequence[Death]) -> str | None:
    """Why a task whose workers died in these ways should not run again, if it should not.

    Ray takes some seconds to notice that a node is gone, so every death is judged anew each time.
    """
    if len(deaths) < MOST_DEATHS:
        return None
    if sum(death.is_for_memory for death in deaths) >= MOST_DEATHS:
        return (
            f"Ray ended a task's worker {MOST_DEATHS} times because its node was out of memory. "
            "Use fewer workers, or nodes with more memory"
        )
    alive = {node["NodeID"] for node in live_nodes()}
    workers = [death.worker for death in deaths if not death.is_for_memory]
    crashed = [worker for worker in workers if worker.node_id in alive]
    if len(crashed) >= MOST_DEATHS:
        return (
            f"a task killed its worker each time, in {MOST_DEATHS} tries on nodes that are still "
            "running. Its code, such as a simulator of your own, crashes (a segmentation fault), "
            "ends the process (exit or os._exit), or takes more memory than the system allows. "
            f"A crash leaves its traceback in {crashed[-1].error_log} on {crashed[-1].host}"
        )
    if len({worker.node_id for worker in workers} - alive) >= MOST_DEATHS:
        return (
            f"{MOST_DEATHS} nodes were lost, one after another, while they ran the same task. "
            "See why the cluster loses its nodes; --resume then goes on from the last snapshot"
        )
    return None
