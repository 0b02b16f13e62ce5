"""What a user might pick in place of heuray, each on one core.

They need `pip install cma sb3-contrib dynaplex ortools`.
"""

import tempfile
import time
from dataclasses import replace
from itertools import count, pairwise

import numpy as np

from rl import Selection, learner
from rl.survey import Survey
from sim.decisions import Agent
from sim.decisions.env import DecisionEnv

CMA_HIDDEN, CMA_POPULATION, CMA_SIGMA, CMA_DECISIONS = (6, 4), 24, 0.3, 2000


def cma_network(problem, seconds, seed):
    """CMA-ES on a small network. It gets heuray's scaling of the features, and its compiled
    network and episodes, so only the optimisers differ. Its last means are averaged."""
    import cma

    end_s, survey = time.perf_counter() + seconds, Survey.of(problem, seed)
    settings = learner("es", network={"hidden": CMA_HIDDEN})
    first = settings.first_network(problem, survey, Selection.of(problem, 2, seed), seed)
    ends = np.cumsum([layer.size for layer in first.weights.values()])

    def network(flat):
        parts = zip(first.weights.items(), np.split(np.float32(flat), ends), strict=False)
        weights = {name: part.reshape(layer.shape) for (name, layer), part in parts}
        return replace(first, weights=weights)

    start = np.concatenate([layer.ravel() for layer in first.weights.values()])
    options = {"popsize": CMA_POPULATION, "seed": seed + 1, "verbose": -9}
    search, means = cma.CMAEvolutionStrategy(start, CMA_SIGMA, options), []
    size = survey.episodes(CMA_DECISIONS, least=1)
    while time.perf_counter() < end_s:
        instances, members = problem.draw("train", size, seed, size * len(means)), search.ask()
        search.tell(members, [network(each).run(instances)["cost"].mean() for each in members])
        means.append(search.mean.copy())
    return network(np.mean(means[-len(means) // 5 :], axis=0))


def maskable_ppo(problem, seconds, seed):
    """sb3-contrib's defaults, on all rows of features as one normalised vector."""
    import torch
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    torch.set_num_threads(1)
    environments = VecNormalize(DummyVecEnv([lambda: DecisionEnv(problem)] * 8))
    model = MaskablePPO("MlpPolicy", environments, n_steps=256, seed=seed, device="cpu")
    end_s = time.perf_counter() + seconds
    model.learn(10**9, callback=lambda *_: time.perf_counter() < end_s)

    def act(observation, mask):
        scaled = environments.normalize_obs(observation)
        return int(model.predict(scaled, action_masks=mask > 0, deterministic=True)[0])

    return Agent(act)


def dynaplex_orders(problem, seconds, seed):
    """Deep controlled learning, on DynaPlex's own model. It finishes its last generation.

    Gives a function from states to orders, and the seconds that it took.
    """
    import dynaplex
    from dynaplex.modelling import DiscreteDist
    from dynaplex.models import lost_sales

    demand = getattr(DiscreteDist, problem.demand)(5.0)
    model = lost_sales.LostSalesMDP(problem.penalty, 1.0, problem.lead_time, demand)
    with tempfile.TemporaryDirectory() as folder:
        learning = dynaplex.DCL(
            model,
            lost_sales.BaseStockPolicy(model),
            features=lost_sales.LostSalesFeaturizer,
            network=dynaplex.MLP(hidden=[64, 64]),
            train={"epochs": 60, "batch_size": 64, "lr": 3e-3},
            **{"n": 2000, "m": 200, "h": 20},  # so that several generations fit in a minute
            **{"seed": seed, "machine": None, "torch_threads": 1, "root": folder, "verbose": False},
        )
        started_s = time.perf_counter()
        for generations in count(1):
            agent = learning.run(generations)[-1]
            if (taken_s := time.perf_counter() - started_s) * (1 + 0.5 / generations) > seconds:
                break

    def orders_in(states):
        orders = np.arange(model.num_actions)
        allowed = (states.sum(axis=1)[:, None] + orders <= model.max_system_inv) | (orders == 0)
        return agent.act(dict.fromkeys(agent.spec, np.float32(states)), allowed)

    return orders_in, taken_s


def cp_sat_makespan(shop, seconds):
    """Of a state of either job shop. It is infinite if no schedule is found in time."""
    from ortools.sat.python import cp_model

    times = np.rint(np.atleast_3d(shop.time) * shop.unit).astype(int)
    machines, horizon = np.atleast_3d(shop.machine), int(times.max(axis=2).sum())
    model, intervals = cp_model.CpModel(), {}
    makespan = model.new_int_var(0, horizon, "")
    for job_times, job_machines in zip(times.tolist(), machines.tolist(), strict=True):
        spans = []
        for durations, places in zip(job_times, job_machines, strict=True):
            if choices := [pair for pair in zip(durations, places, strict=True) if pair[0]]:
                spans.append(_operation(model, choices, horizon, intervals))
        for (_, end), (start, _) in pairwise([*spans, (makespan, None)]):
            model.add(end <= start)
    for each in intervals.values():
        model.add_no_overlap(each)
    model.minimize(makespan)
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = seconds, 1
    solver.parameters.interleave_search = True  # so that one core runs all of its strategies
    is_solved = solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return solver.objective_value if is_solved else np.inf


def _operation(model, choices, horizon, intervals):
    """Adds an optional interval to each machine that can do it, and gives its start and end."""
    start, end = (model.new_int_var(0, horizon, "") for _ in range(2))
    chosen = [model.new_bool_var("") for _ in choices]
    model.add_exactly_one(chosen)
    model.add(end >= start + min(choices)[0])
    for (duration, machine), is_chosen in zip(choices, chosen, strict=True):
        interval = model.new_optional_interval_var(start, duration, end, is_chosen, "")
        intervals.setdefault(machine, []).append(interval)
    return start, end
