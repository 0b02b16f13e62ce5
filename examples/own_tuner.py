"""heuray's trainables in a Tuner of your own: python examples/own_tuner.py"""

import tempfile

from ray import tune

from cluster import connect
from pipelines import RunConfig, trainable

config = RunConfig.checked({"exams": {"instances": ["school"], "trials": 2}})
with connect(), tempfile.TemporaryDirectory() as folder:
    results = tune.Tuner(
        trainable("exams", "default", config),
        param_space={"heat": tune.grid_search([0.001, 0.15])},
        tune_config=tune.TuneConfig(metric="cost", mode="min"),
        run_config=tune.RunConfig(storage_path=folder, verbose=0),
    ).fit()
    print("The best:", results.get_best_result().config)
