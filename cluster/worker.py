"""The actor that runs a pool's tasks."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cluster.deaths import WorkerLocation


class Worker:
    """Its only state is the function that it last ran, with the arguments that its tasks share."""

    def __init__(self) -> None:
        self._shared: Sequence[Any] = ()

    def location(self) -> WorkerLocation:
        import ray

        context = ray.get_runtime_context()
        logs = Path(context.get_temp_dir(), context.get_session_name(), "logs")
        error_log = str(logs / f"worker-*-{os.getpid()}.err")
        return WorkerLocation(context.get_node_id(), ray.util.get_node_ip_address(), error_log)

    def run(self, item: object, shared: Sequence[Any] | None) -> tuple[object, float]:
        """The result, and the seconds that it took. Without `shared`, the last ones are used."""
        self._shared = shared or self._shared
        function, *arguments = self._shared
        started_s = time.perf_counter()
        return function(item, *arguments), time.perf_counter() - started_s
