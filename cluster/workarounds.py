"""Every use of Ray's private API. For each, the version of Ray that we pin has no public way."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ray.job_config import JobConfig
    from ray.train.torch import TorchConfig

_LOCK = threading.Lock()  # one thread at a time may replace RLlib's choice of `TorchConfig`


@contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Replace an attribute for the length of the block."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


@contextmanager
def loopback_only() -> Iterator[None]:
    """Make a Ray that starts inside the block listen on loopback only.

    Ray reads the environment variable for this once, on import, which may have happened already.
    """
    from ray._private import ray_constants

    with _replaced(ray_constants, "ENABLE_RAY_CLUSTER", False):
        yield


@contextmanager
def sigterm_left_alone() -> Iterator[None]:
    """Stop a starting Ray from installing its handlers of SIGTERM.

    It has one in Python and one in C++, and they answer the signal by aborting the driver.
    """
    from ray._private import ray_constants, utils

    with (
        _replaced(utils, "set_sigterm_handler", lambda _: None),
        _replaced(ray_constants, "RAY_DISABLE_FAILURE_SIGNAL_HANDLER", True),
    ):
        yield


def forget_auth_token() -> None:
    """Clear Ray's cached token, which it would otherwise offer to the next cluster too."""
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    AuthenticationTokenLoader.instance().reset_cache()


def job_without_working_folder() -> "JobConfig":
    """A job's config that keeps the driver's working folder off the workers' import path.

    By default it is on that path, where a user's file such as `numba.py` would hide a library.
    """
    from ray.job_config import JobConfig

    return JobConfig(_client_job=True)


def cpus_within_quota() -> int:
    """Ray's own count of CPUs, which heeds a container's quota but not the process's affinity."""
    from ray._private.utils import get_num_cpus

    return max(1, int(get_num_cpus(override_docker_cpu_warning=True)))


def is_started_here() -> bool:
    """Whether the running Ray was started by this process, and not joined."""
    from ray._private.worker import global_worker

    return bool(global_worker.node and global_worker.node.head)


@contextmanager
def rllib_learners_meeting(config: "TorchConfig | None") -> Iterator[None]:
    """Make the RLlib learners built inside the block form their process group by `config`.

    RLlib has no setting for that. With None, it keeps its own choice.
    """
    from ray.rllib.core.learner import learner_group

    with _LOCK:
        choose = (lambda _: config) if config else learner_group._get_backend_config
        with _replaced(learner_group, "_get_backend_config", choose):
            yield


class WithoutResultsFolder:
    """A mixin that stops an RLlib algorithm from leaving an empty folder in ~/ray_results."""

    def _setup_logdir(self) -> None:
        self._logdir: Any = tempfile.gettempdir()
