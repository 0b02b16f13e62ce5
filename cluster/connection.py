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
from data import InputError, Settings

OBJECT_STORE_BYTES = 500_000_000
_AUTH_TOKEN = secrets.token_hex(32)  # Ray remembers the first token that a process reads


class RaySettings(Settings):
    address: str | None = None  # of a running cluster; without one, Ray runs inside this process
    workers: PositiveInt | None = None  # one for each CPU by default


@contextmanager
def connect(settings: RaySettings | None = None) -> Iterator[Pool]:
    """A pool of workers for the length of the block. Whatever was started ends with it."""
    settings = settings or RaySettings()
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="heuray-")))
        if settings.address is None:
            stack.enter_context(_environment(loopback_environment(home)))
        import ray

        stack.callback(ray.shutdown)
        # Ray puts the working folder on every worker's import path, where a user's own data/ or
        # sim/ would hide ours.
        with chdir(home):
            _init(settings)
        cpus = int(ray.cluster_resources().get("CPU", 0))
        if (settings.workers or 1) > cpus:
            raise InputError(f"{settings.workers or 1} workers need more than the {cpus} CPUs here")
        yield Pool(settings.workers or cpus)


def connect_if_asked(address: str | None, workers: int | None) -> AbstractContextManager[Pool]:
    """For jobs that are usually over before Ray would have started."""
    if address is None and workers is None:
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


def _init(settings: RaySettings) -> None:
    import ray

    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    if settings.address is None:
        _force_loopback()
        ray.init(
            "local",
            num_cpus=settings.workers,
            include_dashboard=False,
            object_store_memory=OBJECT_STORE_BYTES,
            **quiet,  # type: ignore[arg-type]
        )
        return
    try:
        ray.init(settings.address, **quiet)  # type: ignore[arg-type]
    except (ConnectionError, ValueError) as error:
        raise InputError(f"no Ray cluster at {settings.address}: {error}") from None


def _force_loopback() -> None:
    """Ray reads the loopback switch once, on import, which a user's script may have done first."""
    from ray._private import ray_constants

    ray_constants.ENABLE_RAY_CLUSTER = False


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
