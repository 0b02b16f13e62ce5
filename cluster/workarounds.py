"""Every use of Ray's private parts. Each has no public way in the Ray that we pin."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_LOCK = threading.Lock()


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


@contextmanager
def loopback_only() -> Iterator[None]:
    """Ray reads its loopback switch once, on import, so the variable alone comes too late."""
    from ray._private import ray_constants

    with _replaced(ray_constants, "ENABLE_RAY_CLUSTER", False):
        yield


@contextmanager
def sigterm_left_alone() -> Iterator[None]:
    """A starting Ray takes SIGTERM, in Python and in C++, and answers it by aborting the driver."""
    from ray._private import ray_constants, utils

    with (
        _replaced(utils, "set_sigterm_handler", lambda _: None),
        _replaced(ray_constants, "RAY_DISABLE_FAILURE_SIGNAL_HANDLER", True),
    ):
        yield


def forget_auth_token() -> None:
    """Ray keeps the first token that a process reads, and would offer it to the next cluster."""
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    AuthenticationTokenLoader.instance().reset_cache()


def job_without_working_folder() -> Any:
    """Any other job has the working folder on its workers' path, where a file hides a library."""
    from ray.job_config import JobConfig

    return JobConfig(_client_job=True)


def cpus_within_quota() -> int:
    """Ray's own count, which heeds a container's quota but not the process's affinity."""
    from ray._private.utils import get_num_cpus

    return max(1, int(get_num_cpus(override_docker_cpu_warning=True)))


def is_started_here() -> bool:
    """Whether the running Ray was started by this process, and not joined."""
    from ray._private.worker import global_worker

    return bool(global_worker.node and global_worker.node.head)


@contextmanager
def rllib_learners_meeting(config: Any) -> Iterator[None]:
    """RLlib has no setting for its learners' `TorchConfig`. None leaves it its own."""
    from ray.rllib.core.learner import learner_group

    with _LOCK:
        choose = (lambda _: config) if config else learner_group._get_backend_config
        with _replaced(learner_group, "_get_backend_config", choose):
            yield


class WithoutResultsFolder:
    """A base for an RLlib algorithm, which would leave an empty folder in ~/ray_results."""

    def _setup_logdir(self) -> None:
        self._logdir: Any = tempfile.gettempdir()
