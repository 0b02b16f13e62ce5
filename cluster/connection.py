"""Connect to Ray, and give the caller a pool of workers.

There are three cases:

- This process is connected already. The `with` block is then a *guest*: it uses that Ray, and
  leaves it running.
- There is an address. The block joins that cluster.
- Otherwise, the block starts a Ray of its own, which talks to loopback only.

In the last two cases the block is the *owner* of the connection, and closes it at its end.
"""

import logging
import os
import secrets
import site
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from pydantic import PositiveFloat, PositiveInt

from cluster import process_state, workarounds
from cluster.pool import Pool
from cluster.resources import capacity, free, is_connected, require, usable_cores
from cluster.waiting import DEFAULT_WAIT_S, waiting_at_most
from data import InputError, NoResultError, Settings
from data.words import counted

OBJECT_STORE_BYTES = 500_000_000
_RAY_CLIENT_REFUSAL = (
    "heuray's driver must run on one of the cluster's nodes, which Ray Client (ray://) does not "
    "do. Send it there with `ray job submit`, or run it on a node with the address auto"
)

# Several threads may connect at once. This guards the start and the end of Ray, and the guest list.
_connection_lock = threading.Condition()
_guest_threads: list[int] = []  # one entry for each guest block that is running


class RaySettings(Settings):
    """The `[ray]` table of a config: which Ray to use, and how much of it."""

    address: str | None = None  # of a running cluster; without one, a local Ray is started
    workers: PositiveInt | None = None  # by default one for each free CPU, on nodes that join too
    wait_s: PositiveFloat = DEFAULT_WAIT_S  # how long to wait for busy or missing CPUs and GPUs


@contextmanager
def connect(settings: RaySettings | None = None) -> Iterator[Pool]:
    """A pool of workers for the length of the block. Whatever was started ends with it.

    A Ray that this process is connected to already is used, and left running.
    """
    settings = settings or RaySettings()
    with ExitStack() as stack:
        stack.enter_context(waiting_at_most(settings.wait_s))
        with _connection_lock:
            stack.enter_context(process_state.restored())
            is_guest = is_connected()
            stack.enter_context(_as_guest(settings.address) if is_guest else _as_owner(settings))
        if is_guest:
            # At the block's end, wait until Ray counts the pool's CPUs as free again. The user's
            # very next line may ask for them.
            free_before = free("CPU")
            stack.callback(free, "CPU", expected=free_before)
        pool = _new_pool(settings.workers)
        stack.callback(pool.release)
        yield pool


def connect_if_asked(address: str | None, workers: int | None) -> AbstractContextManager[Pool]:
    """Like `connect`, but with no Ray unless the user asked for one or this is a cluster's job.

    It is for work that is usually over before Ray would have started.
    """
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
    token.write_text(secrets.token_hex(32))
    return {
        "HOME": str(home),
        "PYTHONUSERBASE": site.getuserbase(),  # Ray still finds what `pip install --user` put there
        "XDG_CACHE_HOME": str(user_cache_path()),  # workers still find the compiled kernels
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "disabled:",
    }


def _new_pool(asked: int | None) -> Pool:
    """A pool of the size that was asked for, or else of the free CPUs and those that join later."""
    if asked:
        require("CPU", asked, counted(asked, "worker"))
        return Pool(asked)
    if not capacity("CPU"):  # a head node may have none, and its workers may not have started
        require("CPU", 1, counted(1, "worker"))
    cpus = int(capacity("CPU"))
    workers = int(free("CPU", expected=cpus))
    if not workers:
        logging.getLogger("heuray").warning("Ray has no free CPU, so this process does the work")
    if workarounds.is_started_here():
        return Pool(min(workers, usable_cores()))
    return Pool(workers, cpus_of_others=max(cpus - workers, 0))


@contextmanager
def _as_guest(address: str | None) -> Iterator[None]:
    """Use the Ray that this process is connected to, which must be the one at `address`."""
    import ray
    from ray.util.client import ray as client

    if client.is_connected():
        raise InputError(_RAY_CLIENT_REFUSAL)
    running = ray.get_runtime_context().gcs_address
    if address not in (None, "auto") and not _is_same_address(str(address), running):
        raise InputError(
            f"this process is connected to the Ray at {running}, not to {address}; "
            "leave out the address, or call ray.shutdown() first"
        )
    _guest_threads.append(threading.get_ident())
    try:
        yield
    finally:
        with _connection_lock:
            _guest_threads.remove(threading.get_ident())
            _connection_lock.notify_all()


def _is_same_address(address: str, running: str) -> bool:
    host, _, port = address.rpartition(":")
    with suppress(OSError):
        host = socket.gethostbyname(host)
    running_host, _, running_port = running.rpartition(":")
    return port == running_port and host in (running_host, "127.0.0.1")


@contextmanager
def _as_owner(settings: RaySettings) -> Iterator[None]:
    """Join or start a Ray, and disconnect at the end, once other threads have finished with it."""
    with ExitStack() as stack:
        address = settings.address or _address_of_job()
        if address:
            _join(address, stack)
        else:
            _start_local(settings.workers, stack)
        try:
            yield
        finally:
            with _connection_lock:
                # On Linux, Ray's processes end with the thread that started them. So this thread
                # cannot leave the shutdown to the last guest, and waits for the guests instead.
                _connection_lock.wait_for(lambda: set(_guest_threads) <= {threading.get_ident()})
                stack.close()


def _start_local(workers: int | None, stack: ExitStack) -> None:
    cores = min(usable_cores(), workarounds.cpus_within_quota())
    if workers and workers > usable_cores():
        raise InputError(f"{workers} workers would need more than the {usable_cores()} CPUs here")
    home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="heuray-")))
    stack.enter_context(workarounds.loopback_only())
    with process_state.environment(loopback_environment(home)):  # Ray's processes inherit it
        try:
            _init(
                "local",
                stack,
                num_cpus=workers or cores,
                include_dashboard=False,
                object_store_memory=OBJECT_STORE_BYTES,
            )
        except Exception as error:  # Ray raises a bare Exception when its start times out
            raise NoResultError(
                f"Ray did not start: {str(error).strip().rstrip('.') or type(error).__name__}. "
                "On a busy machine it may only have been too slow, so try again"
            ) from error


def _join(address: str, stack: ExitStack) -> None:
    resolved = os.environ.get("RAY_ADDRESS", address) if address == "auto" else address
    if "://" in resolved:
        cause = (
            _RAY_CLIENT_REFUSAL
            if resolved.startswith("ray:")
            else "an address is HOST:PORT, or auto"
        )
        raise InputError(f"{resolved}: {cause}")
    if address == "local":  # Ray's word for a new one, which would listen on every interface
        _start_local(None, stack)
        return
    from ray.exceptions import AuthenticationError

    try:
        _init(address, stack)
    except (ConnectionError, ValueError, AuthenticationError) as error:
        raise InputError(f"no Ray cluster at {address}: {error}") from None
    except RuntimeError as error:  # such as another version of Python or Ray
        raise InputError(f"the Ray cluster at {address} cannot be joined: {error}") from None


def _init(address: str, stack: ExitStack, **options: Any) -> None:
    """Call `ray.init`, and have `stack` shut Ray down again."""
    import ray

    workarounds.forget_auth_token()
    stack.callback(workarounds.forget_auth_token)
    stack.callback(ray.shutdown)
    with workarounds.sigterm_left_alone():
        ray.init(
            address,
            job_config=workarounds.job_without_working_folder(),
            logging_level=logging.ERROR,
            log_to_driver=False,
            **options,
        )


def _address_of_job() -> str | None:
    """The cluster's address, if `cluster/job.py` or Ray Jobs started this process."""
    address = os.environ.get("HEURAY_ADDRESS")
    if address:
        return address
    if "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ:
        return os.environ.get("RAY_ADDRESS", "auto")
    return None
