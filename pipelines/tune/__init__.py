"""Sweeps on Ray Tune. `pipelines.trainable` also works in a `tune.Tuner` of your own."""
