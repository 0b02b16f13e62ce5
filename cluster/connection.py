"""Start an embedded Ray that talks to loopback only, or join a running cluster."""

import logging
import os
import secrets
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, chdir, contextmanager, nullcontext
from pathlib import Path

from platformdirs import user_cache_path
from pydantic import PositiveInt

from cluster.pool import Pool
from cluster.resources import require, usable_cores
from data import InputError, Settings

PACKAGES = ("cluster", "data", "matching", "pipelines", "rl", "sim")
OBJECT_STORE_BYTES = 500_000_000
_AUTH_TOKEN = secrets.token_hex(32)  # Ray remembers the first token that a process reads


class RaySettings(Settings):
    address: str | None = None  # of a running cluster; without one, Ray runs inside this process
    workers: PositiveInt | None = None  # one for each CPU by default


@contextmanager
def connect(settings: RaySettings | None = None) -> Iterator[Pool]:
    """A pool of workers for the length of the block. Whatever was started ends with it."""
    settings = settings or RaySettings()
    settings = settings.override(address=settings.address or _address_of_job())
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="heuray-")))
        users_home = str(Path.home())
        if settings.address is None:
            stack.enter_context(environment(loopback_environment(home)))
        import ray

        stack.callback(ray.shutdown)
        # Ray puts the working folder on every worker's import path, where a user's own data/ or
        # sim/ would hide ours.
        with chdir(home):
            _init(settings)
        os.environ["HOME"] = users_home  # only Ray's own processes need the private one
        workers = settings.workers or max(1, int(ray.cluster_resources().get("CPU", 0)))
        require("CPU", workers, f"{workers} worker(s)")
        yield Pool(workers)


def connect_if_asked(address: str | None, workers: int | None) -> AbstractContextManager[Pool]:
    """For jobs that are usually over before Ray would have started."""
    if address is None and workers is None and _address_of_job() is None:
        return nullcontext(Pool())
    return connect(RaySettings(address=address, workers=workers))


def loopback_environment(home: Path) -> dict[str, str]:
    """The variables that keep Ray's listeners and connections on this machine."""
    # Without this file Ray asks cloud metadata addresses where it runs, even with usage
    # statistics off. It goes in a private home so that the user's own is left alone.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    token = home / ".ray" / "auth_token"
    token.parent.mkdir(mode=0o700)
    token.touch(mode=0o600)
    token.write_text(_AUTH_TOKEN)
    return {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(user_cache_path()),  # workers still find the compiled kernels
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "disabled:",
    }


def _address_of_job() -> str | None:
    """Set where `cluster/job.py` or Ray Jobs started this process."""
    is_job = "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ
    return os.environ.get("HEURAY_ADDRESS") or (
        os.environ.get("RAY_ADDRESS", "auto") if is_job else None
    )


def _init(settings: RaySettings) -> None:
    import ray

    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    if settings.address is None:
        if (settings.workers or 1) > (cores := usable_cores()):
            raise InputError(
                f"{settings.workers} workers would need more than the {cores} CPUs here"
            )
        _force_loopback()
        ray.init(
            "local",
            num_cpus=settings.workers,
            include_dashboard=False,
            object_store_memory=OBJECT_STORE_BYTES,
            **quiet,  # type: ignore[arg-type]
        )
        return
    # So workers run the very code that the driver has, and need only its dependencies installed.
    code = {"py_modules": [str(Path(__file__).parents[1] / package) for package in PACKAGES]}
    try:
        ray.init(settings.address, runtime_env=code, **quiet)  # type: ignore[arg-type]
    except (ConnectionError, ValueError, ray.exceptions.AuthenticationError) as error:
        raise InputError(f"no Ray cluster at {settings.address}: {error}") from None


def _force_loopback() -> None:
    """Ray reads the loopback switch once, on import, which a user's script may have done first."""
    from ray._private import ray_constants

    ray_constants.ENABLE_RAY_CLUSTER = False


@contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
