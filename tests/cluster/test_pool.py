import ctypes
import os
import re
import resource
import sys
import time
from pathlib import Path

import psutil
import pytest

from cluster import Pool
from cluster.devices import check_request
from cluster.usage import Usage
from data import InputError, NoResultError


def wait_until(condition):
    deadline_s = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline_s:
        time.sleep(0.05)
    return condition()


def test_results_keep_their_order_with_and_without_ray(pool):
    for each in (pool, Pool()):
        assert each.map(pow, range(20), 2) == [n * n for n in range(20)]
        assert each.start(abs, [-1, -2, -3])() == [1, 2, 3]


def test_work_runs_on_every_actor(pool, tmp_path):
    def meet(_):
        """Or else one actor could do all the work while the other is still starting."""
        (tmp_path / str(os.getpid())).touch()
        wait_until(lambda: len(list(tmp_path.iterdir())) >= 2)

    pool.map(meet, range(2))
    processes = {int(each.name) for each in tmp_path.iterdir()}  # one may have given both answers
    assert len(processes) == 2
    assert os.getpid() not in processes


def test_a_workers_bad_input_error_arrives_as_it_is(pool):
    def refuse(_):
        raise InputError("row 3 is wrong")

    with pytest.raises(InputError, match=r"^row 3 is wrong$"):
        pool.map(refuse, [0])


def test_a_task_whose_actor_dies_runs_again(pool, tmp_path):
    def die_once(item):
        if item == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return item

    assert pool.map(die_once, range(8)) == list(range(8))
    assert (tmp_path / "died").exists()


@pytest.mark.parametrize("end", [os._exit, sys.exit], ids=["os._exit", "sys.exit"])
def test_a_task_that_always_ends_its_worker_is_named_as_the_cause(pool, end):
    with pytest.raises(NoResultError, match="a task killed its worker each time"):
        pool.map(end, [0, 0, 0])
    assert pool.map(abs, range(-9, 0)) == list(range(9, 0, -1))  # the other two are not run again


def test_a_segmentation_fault_can_be_traced_from_the_message(pool):
    def read_address_zero(_):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0)

    with pytest.raises(NoResultError, match="a task killed its worker each time") as caught:
        pool.map(read_address_zero, [0])
    pattern = Path(re.search(r"traceback in (\S+) on 127\.0\.0\.1", str(caught.value))[1])
    [log] = pattern.parent.glob(pattern.name)
    assert "read_address_zero" in log.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("change", ["losing_idle_workers", "losing_busy_workers", "joining_late"])
def test_work_goes_on_while_nodes_come_and_go(users_program, change):
    users_program("changing_cluster.py", change)


@pytest.mark.slow
def test_killing_workers_and_nodes_at_random_does_not_change_the_policy(users_program):
    users_program("changing_cluster.py", "failing_at_random")


def test_a_straggler_does_not_hold_up_its_batch(pool, tmp_path):
    def stall_once(item):
        if item == 5 and not (tmp_path / "stalled").exists():
            (tmp_path / "stalled").touch()
            wait_until((tmp_path / "answered").exists)
            return "too late"
        return item

    assert pool.map(stall_once, range(8)) == list(range(8))
    (tmp_path / "answered").touch()


def test_an_idle_worker_ends_and_a_new_one_starts_when_needed(pool, monkeypatch):
    [process] = pool.map(lambda _: os.getpid(), [0])
    with monkeypatch.context() as patch:
        patch.setattr("cluster.dispatcher.IDLE_S", 0.2)
        assert wait_until(lambda: not psutil.pid_exists(process))
    assert pool.map(abs, [-1, -2]) == [1, 2]


def test_usage_counts_the_tasks_since_it_was_first_watched(pool):
    pool.map(abs, range(50))
    watched = pool.watch()
    assert watched() is None
    pool.map(time.sleep, [0.1] * 3)
    usage = watched()
    assert (usage.workers, usage.widest) == (2, 3)
    assert 0.3 <= usage.task_s <= 2 * usage.seconds


@pytest.mark.parametrize(("widest", "usable"), [(1000, 36), (20, 20)])
def test_usable_workers_follow_amdahls_law_up_to_the_widest_step(widest, usable):
    """One serial second and 144 of tasks take 5 s on 36 workers, who are then 80% busy."""
    usage = Usage(workers=16, seconds=10, task_s=144, widest=widest)
    assert (usage.busy_share, usage.usable_workers) == (0.9, usable)


def test_a_pool_grows_only_into_new_cpus_that_no_one_else_has_taken(monkeypatch):
    cpus = {"all": 4, "free": 3}
    monkeypatch.setattr("cluster.pool.LOOK_FOR_NODES_EVERY_S", 0)
    monkeypatch.setattr("cluster.pool.capacity", lambda _: cpus["all"])
    monkeypatch.setattr("cluster.pool.free", lambda *_: cpus["free"])
    growing, fixed = Pool(3, cpus_of_others=1), Pool(3)
    cpus.update(all=8, free=3)
    assert growing.workers == 3
    cpus.update(all=8, free=8)
    assert (growing.workers, fixed.workers) == (7, 3)


@pytest.mark.parametrize(("device", "learners"), [("cuda", 99), ("cpu", 99)])
def test_more_than_the_cluster_can_supply_is_refused(pool, device, learners):
    with pytest.raises(InputError, match=r"would need 99 .PU"):
        check_request(device, learners)


def test_small_jobs_are_cut_into_few_tasks_however_many_workers_there_are():
    assert [Pool(100).parts(10**6, seconds) for seconds in (0.01, 1, 1000)] == [2, 20, 800]
