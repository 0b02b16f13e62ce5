"""What every dispatch policy must do."""

from functools import partial

import numpy as np
import pytest

from cluster import Pool
from data import InputError, write_tensors
from data.snapshots import Snapshot
from pipelines.report import write_report
from pipelines.terminal.catalogue import BUILT_IN, Catalogue
from pipelines.terminal.explanation import explain_policy
from pipelines.terminal.learners import learner
from rl.ga.policies import with_planner
from sim.decisions import Formula, Network, QNetworkSpec
from sim.decisions.network import FORMAT
from sim.terminal import Episode
from sim.terminal.features import BLOCK_FEATURES, FEATURES
from sim.terminal.generator import dataset
from sim.terminal.policies.heuristics import THESIS_HEURISTICS

Design = partial(QNetworkSpec, features=FEATURES, heuristics=THESIS_HEURISTICS)
DESIGNS = {"set": Design(), "flat": Design(shape="flat"), "ga": Design(queues=True, visions=(3, 6))}


def untrained(spec, cranes):
    rng = np.random.default_rng(0)
    sizes = spec.layer_sizes(cranes).items()
    weights = {name: rng.normal(size=(i + 1, o)).astype(np.float32) for name, (i, o) in sizes}
    return Network(spec, cranes, weights)


@pytest.fixture(scope="module")
def catalogue():
    return Catalogue(dataset("small-48t-multi"))


@pytest.mark.parametrize("name", [*BUILT_IN, *DESIGNS, "formula"])
def test_changing_unfinished_services_changes_no_earlier_decision(catalogue, name):
    if name in BUILT_IN:
        policy = catalogue[name]
    elif name in DESIGNS:
        policy = catalogue.fitted(with_planner(untrained(DESIGNS[name], 4)))
    else:
        policy = catalogue.fitted(Formula.parse(" + ".join(FEATURES)))
    instances = catalogue.problem.draw("test", 1)
    before = policy.play(Episode(instances)).schedule
    cut_s = np.sort(before["dispatched_s"])[28]

    futures = instances.futures
    unfinished = before["end_s"] > cut_s
    futures.service_s[0, unfinished] += np.random.default_rng(0).uniform(1, 300, unfinished.sum())
    later = futures.congestion[0, int(cut_s // 60) + 1 :]
    later[:] = 1 - later
    after = policy.play(Episode(instances)).schedule

    early = before["dispatched_s"] <= cut_s
    assert (unfinished & (before["start_s"] < cut_s)).any()  # some were under way
    for field in ("truck", "decision", "dispatched_s"):
        np.testing.assert_array_equal(after[field][early], before[field][early])
    assert (after["dispatched_s"][~early] != before["dispatched_s"][~early]).any()


def test_a_flat_network_serves_fewer_cranes_but_refuses_more(tmp_path):
    path = tmp_path / "flat.safetensors"
    untrained(Design(shape="flat", queues=True), 4).save(path)
    fewer = dataset("small-2wq")
    assert Catalogue(fewer)[str(path)].run(fewer.draw("test", 2))["makespan_s"].min() > 18 * 100
    with pytest.raises(InputError, match="trained for 4 candidates and cannot serve 6"):
        Catalogue(dataset("big")).check(str(path))


@pytest.mark.parametrize(
    ("weights", "about", "message"),
    [
        ({"first": np.zeros((2, 2), np.float32)}, {}, "shapes"),
        ({"head": np.full((65, 2), np.nan, np.float32)}, {}, "finite"),
        ({}, {"cranes": "four"}, "not a number of candidates"),
        ({}, {"design": Design(heuristics=["magic"]).model_dump()}, "unknown heuristic 'magic'"),
        ({}, {"design": None}, "bad.safetensors"),
    ],
)
def test_a_malformed_network_file_is_refused(catalogue, tmp_path, weights, about, message):
    path, good = tmp_path / "bad.safetensors", untrained(Design(), 4)
    write_tensors(
        path,
        *FORMAT,
        good.weights | weights,
        {"design": good.spec.model_dump(), "cranes": 4} | about,
    )
    with pytest.raises(InputError, match=message):
        catalogue.check(str(path))


def test_explain_counts_the_actions_that_a_network_takes(catalogue, tmp_path):
    network = untrained(Design(shape="flat", queues=True, visions=(3, 6)), 4)
    network.weights["head"][:] = 0
    network.weights["head"][-1, network.spec.actions(4).index("ga-6")] = 1
    section = explain_policy(
        "n", catalogue.fitted(with_planner(network)), catalogue.problem.draw("test", 6)
    )
    assert section.summary["decisions"] == 6 * 48 / 6
    assert section.summary["action_share"]["ga-6"] == 1
    assert section.summary["ga_share"]["medium"] == {"ga-3": 0, "ga-6": 1}
    write_report(tmp_path / "page.html", [section])
    assert (tmp_path / "page.html").read_text().count("<img") == 2


@pytest.mark.slow
@pytest.mark.parametrize("from_shipped", [False, True])
def test_a_new_network_reads_the_blocks_features_and_the_shipped_one_does_not(from_shipped):
    little = {"rounds": 1, "decisions_per_round": 200, "validation_instances": 2}
    settings = learner("policy-iteration", from_shipped=from_shipped, **little)
    trained = settings.train(dataset("big-blocks"), Pool(), 0, lambda *_: None, Snapshot())
    assert set(BLOCK_FEATURES).isdisjoint(trained.policy.spec.features) == from_shipped
