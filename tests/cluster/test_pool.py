import os
import time

import pytest

from cluster import Pool
from cluster.devices import check_request
from data import InputError, NoResultError


def test_results_keep_their_order_with_and_without_ray(pool):
    for each in (pool, Pool()):
        assert each.map(pow, range(20), 2) == [n * n for n in range(20)]
        assert each.start(abs, [-1, -2, -3])() == [1, 2, 3]


def test_work_runs_on_every_actor(pool, tmp_path):
    def meet(_):
        """Or else one actor could do all the work while the other is still starting."""
        (tmp_path / str(os.getpid())).touch()
        deadline_s = time.monotonic() + 60
        while len(list(tmp_path.iterdir())) < 2 and time.monotonic() < deadline_s:
            time.sleep(0.05)
        return os.getpid()

    processes = set(pool.map(meet, range(2)))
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


def test_a_task_that_always_kills_its_actor_is_given_up(pool):
    with pytest.raises(NoResultError, match="workers died"):
        pool.map(os._exit, [1])
    assert pool.map(abs, [-1]) == [1]


@pytest.mark.parametrize(("device", "learners"), [("cuda", 99), ("cpu", 99)])
def test_more_than_the_cluster_can_supply_is_refused(pool, device, learners):
    with pytest.raises(InputError, match=r"would need 99 .PU"):
        check_request(device, learners)


def test_small_jobs_are_cut_into_few_tasks_however_many_workers_there_are():
    assert [Pool(100).parts(10**6, seconds) for seconds in (0.01, 1, 1000)] == [2, 10, 400]
