import numpy as np
import pytest

from pipelines.terminal.catalogue import DEFAULT_POLICY, Catalogue
from sim.terminal import Episode, Lookahead, Network, cost_s, dataset, tune_mch
from sim.terminal.engine.candidates import open_candidates
from sim.terminal.engine.simulator import advance, dispatch, new_world
from sim.terminal.generator import generate, grid_layout, varied_terminal
from sim.terminal.planning.clairvoyant import Clairvoyant
from sim.terminal.planning.rollouts import sample_future, start_rollout
from sim.terminal.policies import lookahead
from sim.terminal.policies.heuristics import Heuristic
from sim.terminal.policies.learned import SHIPPED_NETWORK
from sim.terminal.real_shift import PARTS, with_parts


def mean(outcomes, metric="crane_idle_s"):
    return outcomes[metric].mean()


def test_knowing_more_does_better():
    problem = dataset("small")
    instances = problem.draw("validation", 12)
    ladder = Clairvoyant(width=4), Lookahead(), Heuristic("least-wait"), tune_mch(problem)
    outcomes = [each.run(instances) for each in ladder]
    assert (np.diff([mean(each) for each in outcomes]) > 0).all()
    assert mean(outcomes[1]) < 0.8 * mean(outcomes[3])
    assert mean(outcomes[1], "makespan_s") <= mean(outcomes[3], "makespan_s")
    best_s, base_s = (cost_s(outcomes[n], problem.terminal) for n in (0, 2))
    assert (best_s <= base_s).all()


@pytest.mark.parametrize("problem", [dataset("big-multi"), varied_terminal(0, "validation", 3, 20)])
def test_the_shipped_network_beats_tuned_mch_whatever_the_size(problem):
    assert SHIPPED_NETWORK.stat().st_size < 1_000_000
    instances = problem.draw("validation", 40, seed=1)
    ours, mch = Network.load(SHIPPED_NETWORK).run(instances), tune_mch(problem).run(instances)
    assert mean(ours) < 0.95 * mean(mch)


def test_a_deadline_that_has_passed_leaves_least_waits_choice():
    instances = dataset("small").draw("test", 2)
    assert (Lookahead(deadline_s=0).run(instances) == Heuristic("least-wait").run(instances)).all()


@pytest.mark.parametrize("seed", range(10))
def test_where_times_are_certain_an_imagined_shift_is_the_real_one(random_problem, seed):
    instances = random_problem(seed).draw("test", 1, seed)
    instances.futures.service_s[:] = instances.terminal.nodes["service_s"][instances.routes]
    instances.futures.delay_s[:] = 0
    episode = Episode(instances)
    terminal, state = episode.terminal, episode.state
    for _ in range(len(terminal.routes) // 2):
        episode.advance()
        episode.dispatch(open_candidates(terminal, state)[-1])
    episode.advance()
    world, future = new_world(terminal), sample_future(state, 0, 0.0)
    start_rollout(terminal, state, future, world)
    while episode.advance():
        assert advance(terminal, future, world)
        crane = open_candidates(terminal, state)[0]
        episode.dispatch(crane)
        dispatch(terminal, world, crane)
    assert not advance(terminal, future, world)
    np.testing.assert_allclose(world.state.stations["since_s"], state.stations["since_s"])


@pytest.mark.parametrize(("name", "trucks"), [("small", 1), ("small-2wq", 3)])
def test_with_very_few_trucks_the_default_still_beats_mch_on_both_counts(name, trucks):
    catalogue = Catalogue(dataset(name).with_trucks(trucks))
    instances = catalogue.problem.draw("validation", 12)
    ours, baseline = (catalogue[policy].run(instances) for policy in (DEFAULT_POLICY, "mch"))
    for metric in ("crane_idle_s", "makespan_s"):
        assert ours[metric].mean() < baseline[metric].mean()


@pytest.mark.slow
def test_its_work_is_bounded_at_the_largest_size(monkeypatch):
    problem = generate("largest", *grid_layout(200, 50), [15] * 200, trucks=2048)
    instances = with_parts(problem, PARTS, np.random.default_rng(0)).draw("test", 1)
    episode, jobs = Episode(instances), instances.terminal.quay_jobs
    rollouts = np.zeros(jobs)

    def count(_judge, _terminal, state, _worlds, candidates, futures, _totals):
        rollouts[state.clock[0]["dispatched"]] += len(range(*futures)) * len(candidates)

    monkeypatch.setattr(lookahead, "add_rollouts", count)
    Lookahead().play(episode)
    work = rollouts * np.minimum(np.arange(jobs, 0, -1), Lookahead.horizon * 2048) * 200
    assert 0 < rollouts.max() <= 3 * Lookahead.rollouts
    assert work.max() <= 3 * lookahead.DECISION_WORK
    assert work.sum() <= lookahead.SHIFT_WORK
