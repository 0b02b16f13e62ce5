"""What users call: the command line, configs, stages, reports and benchmarks.

Each of `terminal`, `matching`, `tsp` and `exams` has `load`, `solve` and `save`.
"""

from pipelines.lazy import lazy_names

__getattr__ = lazy_names(
    __name__,
    Dispatcher="pipelines.terminal.live:Dispatcher",
    RunConfig="pipelines.config:RunConfig",
    run_pipeline="pipelines.run:run_pipeline",
    run_sweep="pipelines.tune.study:run_sweep",
    trainable="pipelines.tune.trainable:trainable",
)
