import pytest

from cluster.deaths import MAX_DEATHS, Death, WorkerLocation, reason_to_give_up


@pytest.fixture(autouse=True)
def one_live_node(monkeypatch):
    monkeypatch.setattr("cluster.deaths.live_nodes", lambda: [{"NodeID": "live"}])


def on(node, is_out_of_memory=False):
    return Death(WorkerLocation(node, "127.0.0.1", "worker.err"), is_out_of_memory)


@pytest.mark.parametrize(
    ("deaths", "cause"),
    [
        ([on("live")] * MAX_DEATHS, "killed its worker each time"),
        ([on("live", is_out_of_memory=True)] * MAX_DEATHS, "out of memory"),
        ([on(f"lost {number}") for number in range(MAX_DEATHS)], "6 nodes were lost"),
    ],
)
def test_each_cause_has_its_own_message(deaths, cause):
    assert reason_to_give_up(deaths[1:]) is None
    assert cause in reason_to_give_up(deaths)


def test_one_lost_node_counts_once_and_not_as_a_crash():
    assert reason_to_give_up([on("lost")] * 100 + [on("live")] * (MAX_DEATHS - 1)) is None
