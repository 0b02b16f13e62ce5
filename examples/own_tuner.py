"""Tune heuray's genetic programming in a Tuner of your own, by population-based training.

python examples/own_tuner.py
"""

import tempfile
from pathlib import Path

from ray import tune
from ray.tune.schedulers import PopulationBasedTraining

from cluster import connect
from pipelines import RunConfig, trainable

config = RunConfig.checked({"terminal": {"learners": {"gp": {"generations": 8, "population": 50}}}})
space = {"tournament": tune.randint(2, 10), "size_penalty_pct": tune.loguniform(0.002, 2)}
pbt = PopulationBasedTraining(
    time_attr="progress_pct", perturbation_interval=30, hyperparam_mutations=space, synch=True
)
with connect(), tempfile.TemporaryDirectory() as folder:
    results = tune.Tuner(
        trainable("terminal", "gp", config),
        param_space=space,
        tune_config=tune.TuneConfig(
            metric="cost", mode="min", scheduler=pbt, num_samples=4, reuse_actors=True
        ),
        run_config=tune.RunConfig(storage_path=folder, verbose=0),
    ).fit()
    best = results.get_best_result()
    print("The best:", best.config, Path(best.checkpoint.path, "policy.json").read_text())
