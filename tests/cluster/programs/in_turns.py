"""Our Ray and the user's take turns in one process, and two threads share ours."""

import os
import signal
import threading
import time
from pathlib import Path

import ray

from cluster import connect


def surroundings():
    return dict(os.environ), Path.cwd(), signal.getsignal(signal.SIGTERM)


def start_and_leave_first():
    with connect():
        started.set()
        joined.wait()


os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
before = surroundings()
started, joined = threading.Event(), threading.Event()
starter = threading.Thread(target=start_and_leave_first)
starter.start()
assert started.wait(120)
with connect() as pool:
    assert surroundings()[1:] == before[1:]
    assert os.environ["HOME"] == before[0]["HOME"]
    joined.set()
    time.sleep(1)
    assert ray.cluster_resources()["CPU"] == pool.workers == 1
    assert pool.map(abs, [-1]) == [1]
starter.join()
assert not ray.is_initialized()
assert surroundings() == before

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=200_000_000)
assert ray.get(ray.remote(lambda: 2).remote()) == 2
ray.shutdown()

before = surroundings()
with connect() as pool:
    print(pool.map(abs, [-3]))
assert surroundings() == before
