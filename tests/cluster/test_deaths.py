import pytest

from cluster.deaths import MOST_DEATHS, Death, Whereabouts, reason_to_give_up


@pytest.fixture(autouse=True)
def one_live_node(monkeypatch):
    monkeypatch.setattr("cluster.deaths.live_nodes", lambda: [{"NodeID": "live"}])


def on(node, is_for_memory=False):
    return Death(Whereabouts(node, "127.0.0.1", "worker.err"), is_for_memory)


@pytest.mark.parametrize(
    ("deaths", "cause"),
    [
        ([on("live")] * MOST_DEATHS, "killed its worker each time"),
        ([on("live", is_for_memory=True)] * MOST_DEATHS, "out of memory"),
        ([on(f"lost {number}") for number in range(MOST_DEATHS)], "6 nodes were lost"),
    ],
)
def test_each_cause_has_its_own_message(deaths, cause):
    assert reason_to_give_up(deaths[1:]) is None
    assert cause in reason_to_give_up(deaths)


def test_one_lost_node_counts_once_and_not_as_a_crash():
    assert reason_to_give_up([on("lost")] * 100 + [on("live")] * (MOST_DEATHS - 1)) is None
